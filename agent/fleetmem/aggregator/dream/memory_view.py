"""The memory items that the dream may compare with one session."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from fleetmem.aggregator.archive.model import Session
from fleetmem.aggregator.dream import prompt, similarity
from fleetmem.aggregator.dream.replay import Step
from fleetmem.aggregator.memory.nightly_writer import NightlyWriter, StoredItem
from fleetmem.aggregator.service import Aggregator
from fleetmem.core.memory.item import Item


@dataclass
class MemoryView:
    items: dict[str, StoredItem]  # by id; none of another project or session
    curated: set[str]  # paths, in lower case
    is_unwanted: Callable[[str], bool]
    items_with: Callable[[str], list[str | None]]  # None for one that is gone, or was rejected
    last_active: Callable[[str], str | None]  # of a session
    weigh: Callable[[str], similarity.Weights] = similarity.weights

    def may_change(self, stored: StoredItem) -> bool:
        return not stored.item.guards and (stored.ours or stored.item.path.lower() in self.curated)

    def is_newer(self, stored: StoredItem, session: str, at: str | None) -> bool:
        """A backlog is read newest first, so what is read later is often older."""
        if session in stored.sessions or not at:
            return False
        times = filter(None, map(self.last_active, stored.sessions if stored.learned else ()))
        return max(times, default=stored.item.date or "") > at

    def contradicting(self, text: str, scope: str, day: str) -> list[StoredItem]:
        """Of an item that was stored by hand on the same day, nobody knows which came first."""
        return [
            stored
            for stored in self.items.values()
            if (stored.item.kind, stored.item.scope) == ("fact", scope)
            and (stored.learned or stored.item.date != day)
            and similarity.contradict(text, stored.item.text)
        ]

    def reversed_by(self, rule: str, scope: str) -> list[StoredItem]:
        """A rule is a lesson or a fact by how it was said, so either may reverse the other."""
        return [
            stored
            for stored in self.items.values()
            if stored.item.scope == scope and similarity.reverse(rule, stored.item.text)
        ]

    def nearest(self, text: str) -> list[Item]:
        """Those that share a telling word with the text, the most alike first."""
        stems = similarity.telling(text)
        scored = []
        for stored in self.items.values():
            weighted = self.weigh(stored.item.text)
            if shared := sum(weighted[stem] for stem in stems & weighted.keys()):
                scored.append((shared * similarity.share_in(weighted, stems), stored.item))
        return [item for _, item in sorted(scored, key=lambda pair: -pair[0])]

    def related(self, chunk: Iterable[Step], chars: int) -> list[Item]:
        related = []
        for item in self.nearest("\n".join(f"{step.text} {step.error}" for step in chunk)):
            chars -= len(prompt.item_line(item)) + 1
            if chars < 0:
                break
            related.append(item)
        return related


def observe(
    aggregator: Aggregator,
    session: Session,
    curate: Iterable[str],
    weigh: Callable[[str], similarity.Weights],
) -> MemoryView:
    writer, store = NightlyWriter(aggregator), aggregator.store
    owners = {"project": session.project, "session": session.id}
    everything = writer.items()
    present = {stored.item.id for stored in everything}

    def items_with(digest: str) -> list[str | None]:
        marked = store.column("SELECT item FROM dream_marks WHERE mark = ?", digest)
        is_lost = aggregator.departures.is_lost_by_accident  # it may be learned again
        return [item if item in present else None for item in marked if not is_lost(item)]

    return MemoryView(
        {
            stored.item.id: stored
            for stored in everything
            if owners.get(stored.item.scope, stored.item.owner) == stored.item.owner
        },
        curated_paths(curate),
        writer.is_unwanted,
        items_with,
        lambda name: store.value("SELECT updated_at FROM sessions WHERE identity = ?", name),
        weigh,
    )


def curated_paths(curate: Iterable[str]) -> set[str]:
    return {path.strip("/ ").lower().removesuffix(".md") + ".md" for path in curate}
