"""Which project each agent's focus was set in, so that it can be forgotten with that project."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from fleetmem.aggregator.memory import previous, seen
from fleetmem.aggregator.store import ledger
from fleetmem.core.memory import places, states
from fleetmem.core.memory.outline import Outline
from fleetmem.core.vault_paths import is_inside

if TYPE_CHECKING:
    from fleetmem.aggregator.service import Aggregator

_ORIGINS = "focus_origins"  # in the store: by note and host, hashes of the project and the focus


def record(aggregator: Aggregator, path: str, host: str, project: str | None, focus: str) -> None:
    origins = aggregator.store.get(_ORIGINS) or {}
    origins[ledger.mark_of(f"{path} {host}")] = [ledger.mark_of(project or ""), seen.mark_of(focus)]
    aggregator.store.set(_ORIGINS, origins)


def forget(aggregator: Aggregator, project: str) -> int:
    """Returns how many went. A focus that a person has reworded since is theirs, and stays."""
    origins, wanted = aggregator.store.get(_ORIGINS) or {}, ledger.mark_of(project)
    marks = {focus for origin, focus in origins.values() if origin == wanted}
    if not marks:
        return 0
    erased: set[tuple[str, str]] = set()

    def without(path: str, text: str | None) -> str | None:
        outline = Outline(text or "")
        for section in reversed(outline.sections):
            for line, said in reversed(outline.bullets(section)):
                focus = states.value_of("Focus", said)
                if focus and seen.mark_of(focus) in marks:
                    outline.replace(line.number, outline.end_of_bullet(line), [])
                    erased.add((path, section.title))
        return text and outline.text

    query = "SELECT path FROM seen_notes WHERE instr(path, ?) = 1"
    for path in aggregator.store.column(query, f"{places.STATES}/"):
        seen.edit_note(aggregator, path, partial(without, path))
    count = len(erased)
    previous.rewrite(
        aggregator.store,
        lambda path, text: (
            path,
            (without(path, text) or "") if is_inside(path, places.STATES) else text,
        ),
    )
    aggregator.store.set(_ORIGINS, {key: o for key, o in origins.items() if o[0] != wanted})
    return count
