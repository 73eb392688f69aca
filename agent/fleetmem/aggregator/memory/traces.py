"""Erases a forgotten item from wherever it was copied to or quoted."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fleetmem.aggregator.memory import previous, seen
from fleetmem.aggregator.store import ledger
from fleetmem.core.memory import items
from fleetmem.core.memory.item import Item
from fleetmem.core.memory.outline import Outline
from fleetmem.core.memory.versions import as_read
from fleetmem.core.notes import escape

if TYPE_CHECKING:
    from fleetmem.aggregator.service import Aggregator

_FORGOTTEN = "(forgotten)"
_SHORTEST_QUOTE = 12  # fewer characters could be part of anything but its own record


def erase_item(aggregator: Aggregator, item: Item, at: float) -> None:
    """All but its own bullet. Replicas and indexes are purged when the erasure is finished."""
    mark = seen.mark_of(item.text)
    with aggregator.store.transaction():
        aggregator.ledger.add(ledger.ITEM, mark)
        aggregator.store.execute("REPLACE INTO forgotten_items VALUES (?, ?)", mark, at)
        for table, column in (("given", "item"), ("item_sources", "item"), ("written_items", "id")):
            aggregator.store.execute(f"DELETE FROM {table} WHERE {column} = ?", item.id)
        aggregator.note_erasure()
    previous.rewrite(aggregator.store, lambda path, text: (path, _without(item, path, text)))

    def erase(text: str) -> str:
        if len(item.text) < _SHORTEST_QUOTE and item.id not in text:
            return text
        return text.replace(escape.inline(item.text), _FORGOTTEN).replace(item.text, _FORGOTTEN)

    tell_packages("erase", aggregator, erase)


def tell_packages(function: str, aggregator: Aggregator, *arguments: object) -> None:
    """A package that keeps text of its own has an `erasure.py`, with either function:

    `erase(aggregator, eraser)` and `forget_sessions(aggregator)`.
    """
    from fleetmem.aggregator.service import package_modules

    for module in package_modules("erasure"):
        if hasattr(module, function):
            getattr(module, function)(aggregator, *arguments)


def _without(item: Item, path: str, text: str) -> str:
    if "\0" in text or "\n" not in text:  # UTF-16 or bare CR: its lines are not ours to count
        text = as_read(text)
    outline, words = Outline(text), items.normalized(item.text)
    for found in reversed(items.parse(path, as_read(text), "any")):
        if found.id == item.id or items.normalized(found.text) == words:
            outline.replace(found.first_line - 1, found.last_line, [])
    return outline.text
