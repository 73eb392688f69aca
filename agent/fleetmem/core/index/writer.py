"""Brings the tables in line with one note, touching only what changed."""

from __future__ import annotations

import sqlite3

from fleetmem.core import machines
from fleetmem.core.index.catalog import ITEM_COLUMNS, placeholders, to_item
from fleetmem.core.index.reader import Chunk, Description, Note
from fleetmem.core.index.terms import item_terms
from fleetmem.core.index.text import tokenizable
from fleetmem.core.memory.item import Item

# Not REPLACE: that opens a savepoint, at which FTS5 writes out all that it holds in memory.
_INSERT_NOTE = (
    f"INSERT INTO notes (id, {', '.join(Description._fields)})"
    f" VALUES (?, {placeholders(list(Description._fields))})"
)
_REPLACE_ITEM = (
    f"REPLACE INTO items (number, terms, {ITEM_COLUMNS})"
    f" VALUES (?, ?, {placeholders(list(Item._fields))})"
)


def store(db: sqlite3.Connection, note: Note, searchable: bool) -> None:
    path = note.description.path
    known = _note_id(db, path)
    if known is not None:
        _remove_description(db, known)
    note_id = db.execute(_INSERT_NOTE, (known, *note.description)).lastrowid
    db.execute("INSERT INTO endings VALUES (?, ?, ?)", (note_id, *note.ending))
    if note.work:
        db.execute("INSERT INTO work VALUES (?, ?, ?, ?, ?, ?)", (note_id, *note.work))
    db.executemany("INSERT INTO fixes VALUES (?, ?, ?, ?)", [(note_id, *f) for f in note.fixes])
    entries = [(note_id, machines.plain(entry.machine), *entry) for entry in note.logbook]
    db.executemany(f"INSERT INTO logbook VALUES ({'?, ' * 12}?)", entries)
    if searchable:
        _store_chunks(db, note_id, note.chunks)
    _store_items(db, path, note.items)
    _lend_project_id(db, path)


def remove(db: sqlite3.Connection, path: str, searchable: bool) -> None:
    note_id = _note_id(db, path)
    if note_id is None:
        return
    if searchable:
        _store_chunks(db, note_id, [])
    _store_items(db, path, [])
    _remove_description(db, note_id)
    _lend_project_id(db, path)


def add_item(db: sqlite3.Connection, item: Item) -> None:
    terms = item_terms(item)
    number = db.execute(_REPLACE_ITEM, (None, terms, *item)).lastrowid
    db.executemany("INSERT INTO item_terms VALUES (?, ?)", [(t, number) for t in terms.split()])


def _remove_description(db: sqlite3.Connection, note_id: int) -> None:
    db.execute("DELETE FROM fixes WHERE note = ?", (note_id,))
    db.execute("DELETE FROM logbook WHERE note = ?", (note_id,))
    db.execute("DELETE FROM endings WHERE note = ?", (note_id,))
    db.execute("DELETE FROM work WHERE note = ?", (note_id,))
    db.execute("DELETE FROM notes WHERE id = ?", (note_id,))


def _note_id(db: sqlite3.Connection, path: str) -> int | None:
    row = db.execute("SELECT id FROM notes WHERE path = ?", (path,)).fetchone()
    return row[0] if row else None


def _store_chunks(db: sqlite3.Connection, note_id: int | None, chunks: list[Chunk]) -> None:
    missing = dict.fromkeys(chunks)
    query = "SELECT id, number, marks, head, text FROM chunks WHERE note = ?"
    for chunk_id, *row in db.execute(query, (note_id,)).fetchall():
        old = Chunk(*row)
        if old in missing:
            del missing[old]
            continue
        db.execute("DELETE FROM chunks WHERE id = ?", (chunk_id,))
        db.execute(
            "INSERT INTO words (words, rowid, head, text) VALUES ('delete', ?, ?, ?)",
            (chunk_id, tokenizable(old.head), tokenizable(old.text)),
        )
    for chunk in missing:
        added = db.execute("INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?)", (note_id, *chunk))
        db.execute(
            "INSERT INTO words (rowid, head, text) VALUES (?, ?, ?)",
            (added.lastrowid, tokenizable(chunk.head), tokenizable(chunk.text)),
        )


def _store_items(db: sqlite3.Connection, path: str, items: list[Item]) -> None:
    stored: dict[tuple[str | None, ...], list[tuple[int, str, Item]]] = {}
    rows = db.execute(f"SELECT number, terms, {ITEM_COLUMNS} FROM items WHERE path = ?", (path,))
    for number, terms, *row in rows:
        old = to_item(row)
        stored.setdefault((old.text, old.topic, old.cues, old.machine), []).append(
            (number, terms, old)
        )
    for item in items:
        if same_words := stored.get((item.text, item.topic, item.cues, item.machine)):
            number, terms, old = same_words.pop(0)
            item = item._replace(verdict=old.verdict * (old.checks == item.checks))
            if old != item:
                db.execute(_REPLACE_ITEM, (number, terms, *item))
        else:
            add_item(db, item)
    for gone in stored.values():
        for number, terms, _ in gone:
            db.execute("DELETE FROM items WHERE number = ?", (number,))
            postings = [(term, number) for term in terms.split()]
            db.executemany("DELETE FROM item_terms WHERE term = ? AND item = ?", postings)


def _lend_project_id(db: sqlite3.Connection, path: str) -> None:
    """A memory.md without a `project_id` takes that of the index.md beside it, in either order."""
    folder, _, name = path.rpartition("/")
    if name.lower() not in ("index.md", "memory.md"):
        return
    db.execute(
        """UPDATE items
        SET owner = (SELECT project_id FROM notes WHERE path = :folder || 'index.md')
        WHERE scope = 'project' AND path IN (
            SELECT path FROM notes
            WHERE project_id IS NULL AND path IN (:path, :folder || 'memory.md'))""",
        {"folder": f"{folder}/", "path": path},
    )
