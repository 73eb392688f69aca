"""Reverses what a cycle wrote, and keeps whatever was written or edited since."""

import json
import os
import sqlite3
from collections import defaultdict
from functools import partial
from typing import Any, NamedTuple

from fleetmem.aggregator.archive.model import RECAP
from fleetmem.aggregator.dream import journal
from fleetmem.aggregator.memory.nightly_writer import NightlyWriter
from fleetmem.aggregator.publish import publisher
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import Store
from fleetmem.core import times
from fleetmem.core.errors import FleetmemError
from fleetmem.core.memory import items
from fleetmem.core.memory.item import Item
from fleetmem.core.memory.outline import Outline
from fleetmem.core.memory.versions import version_of


def latest(store: Store) -> int | None:
    """The last cycle that changed memory and is not undone."""
    return next(iter(reversible(store)), None)


def reversible(store: Store) -> list[int]:
    """All such cycles, newest first."""
    return store.column(
        "SELECT DISTINCT cycle FROM dream_writes WHERE action IN ('add', 'retire') ORDER BY 1 DESC"
    )


def with_successors(store: Store, cycles: set[int]) -> list[int]:
    """And the later ones that replaced their items, or an undo would leave old and new together."""
    found = set(cycles)
    for earlier, later in store.rows(
        """SELECT added.cycle, retired.cycle FROM dream_writes AS added JOIN dream_writes AS retired
           USING (subject) WHERE added.action = 'add' AND retired.action = 'retire' ORDER BY 1"""
    ):
        if earlier in found and later > earlier:
            found.add(later)
    return [number for number in reversible(store) if number in found]


def undo(aggregator: Aggregator, number: int | None) -> dict[str, Any]:
    store = aggregator.store
    done: dict[str, list[str]] = defaultdict(list)
    with store.lock:
        number = number or latest(aggregator.store)
        writes = store.rows("SELECT * FROM dream_writes WHERE cycle = ? ORDER BY id DESC", number)
        if not writes:
            raise FleetmemError(
                f"Cycle #{number} changed nothing, or is undone already."
                if number
                else "No cycle has changed memory.",
                f"{journal.PATH} lists the cycles.",
            )
        for write in writes:
            is_kept = not _reverse(aggregator, write) and write["action"] in ("add", "retire")
            done["kept" if is_kept else write["action"]].append(write["subject"])
            store.execute("DELETE FROM dream_writes WHERE id = ?", write["id"])
        store.execute("UPDATE dream_cycles SET undone_at = ? WHERE number = ?", times.now(), number)
        removed, restored, kept = done["add"], done["retire"], done["kept"]
        lines = [f"- Undone: {journal.now()}"]
        for label, ids in (("Removed", removed), ("Restored", restored), ("Edited since", kept)):
            lines += [f"- {label}: {', '.join(ids)}"] if ids else []
        journal.append(aggregator, lines, heading=f"Undo of cycle {number}")
    publisher.publish(aggregator)
    return {"cycle": number, "removed": removed, "restored": restored, "kept": kept}


def _reverse(aggregator: Aggregator, write: sqlite3.Row) -> bool:
    subject, old, place = write["subject"], json.loads(write["old"]), json.loads(write["place"])
    if (column := write["action"]) in RECAP:
        session = aggregator.archive.get(subject)
        is_unchanged = bool(session and version_of(getattr(session, column) or "") == place)
        if is_unchanged:
            aggregator.archive.set_recap(subject, column, old)
        return is_unchanged
    splice = Splice(*place)
    if write["action"] in ("add", "cues"):
        edit = partial(without_added, splice, item_id=subject)
    else:
        edit = partial(with_retired, splice, item_id=subject, lines=old)
    return NightlyWriter(aggregator).edit_note(splice.path, edit)


class Splice(NamedTuple):
    """Where a write changed a note, so that it can be reversed without a copy of the note."""

    path: str
    version: str  # of the note afterwards; empty if more changed than we know of
    offset: int
    added: int  # characters
    created: bool
    words: str  # a hash of the item's
    heading: str  # a hash of the one above it


def of_adding(
    path: str, before: str | None, after: str, item_id: str, new_items: int = 1
) -> Splice:
    item, old = _find(path, after, item_id), before or ""
    offset = len(os.path.commonprefix([old, after]))  # noqa: RUF071 (these are no paths)
    added = len(after) - len(old)
    is_ours_alone = len(_items(path, after)) == len(_items(path, old)) + new_items
    is_exact = is_ours_alone and after[:offset] + after[offset + added :] == old
    version = version_of(after) if is_exact else ""
    return Splice(path, version, offset, added, before is None, *_hashes(item))


def of_adding_cues(path: str, before: str | None, after: str, item_id: str) -> Splice:
    """Without the hash of the item's words, so that it stays if the note has changed since."""
    return of_adding(path, before, after, item_id, new_items=0)._replace(words="")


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
