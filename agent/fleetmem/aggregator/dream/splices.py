"""Where a write changed a note, so that it can be reversed without keeping a copy of the note."""

from __future__ import annotations

import os
from typing import NamedTuple

from fleetmem.core.memory import items
from fleetmem.core.memory.item import Item
from fleetmem.core.memory.outline import Outline
from fleetmem.core.memory.versions import version_of


class Splice(NamedTuple):
    path: str
    version: str  # of the note afterwards; empty if more changed than we know of
    offset: int
    added: int  # characters
    created: bool
    words: str  # a hash of the item's
    heading: str  # a hash of the one above it


def of_adding(path: str, before: str | None, after: str, item_id: str) -> Splice:
    item, old = _find(path, after, item_id), before or ""
    offset = len(os.path.commonprefix([old, after]))  # noqa: RUF071 (these are no paths)
    added = len(after) - len(old)
    is_ours_alone = len(_items(path, after)) == len(_items(path, old)) + 1
    is_exact = is_ours_alone and after[:offset] + after[offset + added :] == old
    version = version_of(after) if is_exact else ""
    return Splice(path, version, offset, added, before is None, *_hashes(item))


def of_retiring(path: str, before: str, after: str, item_id: str) -> tuple[Splice, str]:
    """With the lines that went."""
    item, outline = _find(path, before, item_id), Outline(before)
    first, last = (item.first_line - 1, item.last_line) if item else (0, 0)
    lines = "".join(outline.raw[first:last])
    offset = len(before) - len("".join(outline.raw[first:]))
    version = version_of(after) if after[:offset] + lines + after[offset:] == before else ""
    return Splice(path, version, offset, 0, False, *_hashes(item)), lines


def without_added(splice: Splice, text: str | None, item_id: str) -> str | None:
    """An item that a person has reworded since is theirs, and stays."""
    if text is None:
        return None
    if version_of(text) == splice.version:
        rest = text[: splice.offset] + text[splice.offset + splice.added :]
        return None if splice.created else rest
    item, outline = _find(splice.path, text, item_id), Outline(text)
    if item and _hashes(item)[0] == splice.words:
        outline.replace(item.first_line - 1, item.last_line, [])
    return outline.text


def with_retired(splice: Splice, text: str | None, item_id: str, lines: str) -> str | None:
    """In its old place, or else under its old heading. A note that was deleted stays so."""
    if text is None or _find(splice.path, text, item_id):
        return text
    if version_of(text) == splice.version:
        return text[: splice.offset] + lines + text[splice.offset :]
    outline = Outline(text)
    section = outline.find(lambda title: version_of(title) == splice.heading)
    outline.add_last(section or outline.whole, lines.replace("\r", "").rstrip("\n").split("\n"))
    return outline.text


def _items(path: str, text: str) -> list[Item]:
    return items.parse(path, text, project_id="any")


def _find(path: str, text: str, item_id: str) -> Item | None:
    return next((item for item in _items(path, text) if item.id == item_id), None)


def _hashes(item: Item | None) -> tuple[str, str]:
    return (version_of(item.text), version_of(item.topic or "")) if item else ("", "")
