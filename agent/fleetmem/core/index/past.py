"""The index as it stood at an earlier time, built up again from today's notes."""

from __future__ import annotations

import sqlite3
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from fleetmem.core.index import catalog, database
from fleetmem.core.index.catalog import ITEM_COLUMNS, Session, to_item
from fleetmem.core.index.note_index import NoteIndex
from fleetmem.core.memory import native
from fleetmem.core.memory.item import Item
from fleetmem.core.notes import properties, session_reader
from fleetmem.core.session import Event

_ALWAYS = ""  # sorts before any time
_END_OF_DAY = "T24"  # sorts after any time of that day
# Only their latest state is known, and it tells of what came later.
_WITHOUT_A_PAST = "path GLOB 'Meta/*' OR path GLOB '*/tasks.md' OR path GLOB '*/journal.md'"


class _Arrival(NamedTuple):
    at: str
    paths: list[str]
    item: Item | None = None


class Past:
    """A session arrives when it has ended, and an item with the session that it links to.

    Other items and notes arrive at the end of their date. Those without one were always there.
    Today's index is read only while this is made, and nothing is written but a temporary file.
    """

    def __init__(self, today: NoteIndex, read: Callable[[str], str | None]) -> None:
        self._read = read
        with today.snapshot() as db:
            sessions = catalog.sessions(db, None, None)
            self._parts = _parts(db)
            ends = {each.path: each.updated_at for each in sessions if each.updated_at}
            arrivals = [_Arrival(at, self._parts[path]) for path, at in ends.items()]
            part_ends = {path: at for at, paths, _ in arrivals for path in paths}
            items = list(_items(db, part_ends))
            arrivals += [*items, *_other_notes(db)]
        timed = (each for each in sessions if each.started_at)
        self.sessions = sorted(timed, key=lambda each: (each.started_at, each.path))
        self.guards = today.guards()
        self.untimed_sessions = len(sessions) - len(self.sessions)
        self.items = len(items)
        self.undated_items = sum(each.at == _ALWAYS for each in items)
        self._coming = deque(sorted(arrivals, key=lambda each: each.at))
        self.index = NoteIndex(database.TEMPORARY)

    def close(self) -> None:
        self.index.close()

    @property
    def items_to_come(self) -> int:
        return sum(each.item is not None for each in self._coming)

    def advance(self, to: str) -> None:
        """Adds what had arrived before this time."""
        while self._coming and self._coming[0].at < to:
            _, paths, item = self._coming.popleft()
            self.index.update_all({path: self._read(path) or "" for path in paths})
            if item:
                self.index.add_item(item)
        self.index.commit()

    def events(self, session: Session) -> Iterator[Event]:
        for path in self._parts[session.path]:
            yield from session_reader.read_events(properties.split(self._read(path) or "")[1])


def _parts(db: sqlite3.Connection) -> dict[str, list[str]]:
    """The paths of each session's parts in order, by that of the first."""
    parts: dict[str, list[str]] = {}
    for first, path in db.execute(
        """SELECT first.path, other.path FROM notes AS first JOIN notes AS other USING (family)
        WHERE first.type = 'session' AND first.part = 1 AND (other.id = first.id OR other.part > 1)
        ORDER BY other.part"""
    ):
        parts.setdefault(first, []).append(path)
    return parts


def _items(db: sqlite3.Connection, session_ends: dict[str, str]) -> Iterator[_Arrival]:
    # An agent does not date the items of its own notes, but the note says when it last changed.
    changed = dict(db.execute("SELECT path, updated_at FROM notes WHERE type = ?", (native.TYPE,)))
    for item in map(to_item, db.execute(f"SELECT {ITEM_COLUMNS} FROM items")):
        linked = (item.source_path or "").partition("#")[0].removesuffix(".md")
        dated = item.date + _END_OF_DAY if item.date else changed.get(item.path)
        yield _Arrival(session_ends.get(f"{linked}.md") or dated or _ALWAYS, [], item)


def _other_notes(db: sqlite3.Connection) -> Iterator[_Arrival]:
    for path, at in db.execute(
        f"""SELECT path, updated_at FROM notes WHERE type = 'note' AND NOT ({_WITHOUT_A_PAST})
        AND path NOT IN (SELECT path FROM items) AND id IN (SELECT note FROM chunks)"""
    ):
        yield _Arrival(at[:10] + _END_OF_DAY if at else _ALWAYS, [path])
