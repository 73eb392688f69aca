"""Memory as one session's dream sees it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from fleetmem.aggregator.dream import prompt, values, words
from fleetmem.aggregator.dream.replay import Step
from fleetmem.aggregator.memory.keeper import Keeper, Kept
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.sessions.model import Session
from fleetmem.core.memory.item import Item


@dataclass
class Known:
    items: dict[str, Kept]  # by id; none of another project or session
    curated: set[str]  # paths, in lower case
    is_unwanted: Callable[[str], bool]
    items_marked: Callable[[str], list[str | None]]  # None for one that is gone, or was rejected
    last_active: Callable[[str], str | None]  # of a session
    weigh: Callable[[str], words.Weights] = words.weights

    def may_change(self, kept: Kept) -> bool:
        return kept.ours or kept.item.path.lower() in self.curated

    def is_newer(self, kept: Kept, session: str, at: str | None) -> bool:
        """A backlog is read newest first, so what is read later is often older."""
        if session in kept.sessions or not at:
            return False
        times = filter(None, map(self.last_active, kept.sessions if kept.learned else ()))
        return max(times, default=kept.item.date or "") > at

    def contradicting(self, text: str, scope: str, day: str) -> list[Kept]:
        """Of an item that was stored by hand on the same day, nobody knows which came first."""
        return [
            kept
            for kept in self.items.values()
            if (kept.item.kind, kept.item.scope) == ("fact", scope)
            and (kept.learned or kept.item.date != day)
            and values.contradict(text, kept.item.text)
        ]

    def nearest(self, text: str) -> list[Item]:
        """Those that share a telling word with the text, the most alike first."""
        stems = words.telling(text)
        scored = []
        for kept in self.items.values():
            weighted = self.weigh(kept.item.text)
            if shared := sum(weighted[stem] for stem in stems & weighted.keys()):
                scored.append((shared * words.share_in(weighted, stems), kept.item))
        return [item for _, item in sorted(scored, key=lambda pair: -pair[0])]

    def related(self, piece: Iterable[Step], chars: int) -> list[Item]:
        related = []
        for item in self.nearest("\n".join(f"{step.text} {step.error}" for step in piece)):
            chars -= len(prompt.item_line(item)) + 1
            if chars < 0:
                break
            related.append(item)
        return related


def observe(
    aggregator: Aggregator,
    session: Session,
    curate: Iterable[str],
    weigh: Callable[[str], words.Weights],
) -> Known:
    keeper, store = Keeper(aggregator), aggregator.store
    owners = {"project": session.project, "session": session.id}
    everything = keeper.items()
    present = {kept.item.id for kept in everything}

    def items_marked(mark: str) -> list[str | None]:
        marked = store.column("SELECT item FROM dream_marks WHERE mark = ?", mark)
        return [item if item in present else None for item in marked]

    return Known(
        {
            kept.item.id: kept
            for kept in everything
            if owners.get(kept.item.scope, kept.item.owner) == kept.item.owner
        },
        curated_paths(curate),
        keeper.is_unwanted,
        items_marked,
        lambda name: store.value("SELECT updated_at FROM sessions WHERE identity = ?", name),
        weigh,
    )


def curated_paths(curate: Iterable[str]) -> set[str]:
    return {path.strip("/ ").lower().removesuffix(".md") + ".md" for path in curate}
