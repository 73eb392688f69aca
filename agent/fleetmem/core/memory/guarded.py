"""The items of a note that carry a guard, which only a person or the command line may change."""

from __future__ import annotations

import re

from fleetmem.core.memory import items
from fleetmem.core.memory.change import Refused
from fleetmem.core.memory.item import Item
from fleetmem.core.memory.outline import Outline
from fleetmem.core.notes import properties

_SIGN = re.compile(r"guards?[*_]* ?:")


def items_in(path: str, text: str | None, project_id: str | None = "any") -> list[Item]:
    """The rest of the note is not parsed."""
    if not text or not _SIGN.search(text.lower()):
        return []
    place = items.place_of(path, text, project_id)
    found = items.of_blocks(Outline(text).blocks_with("guard"), path, *place) if place else []
    return [item for item in found if item.guards]


def differ(path: str, before: str | None, after: str | None) -> bool:
    """In any guard, in where it holds, or in the lesson that it gives as its reason."""
    return before != after and _essence(path, before) != _essence(path, after)


def refusal() -> Refused:
    return Refused(
        "This would add, change or remove a guard or its lesson, which only the user may do.",
        "Leave those lines as they are. To suggest a guard, give `guard` to add_lesson.",
    )


def _essence(path: str, text: str | None) -> list[tuple[object, ...]]:
    found = items_in(path, text)
    # A note that passes for a generated one has no items.
    values = properties.read(text or "") if found else {}
    kinds = str([value for name, value in values.items() if name.lower() == "fleetmem_type"])
    return sorted((i.id, i.text, i.guards, i.machine, i.asks, str(i.owner), kinds) for i in found)
