"""Where each generated note is, and writing it without losing what the user did to it."""

import os
import sqlite3
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import count
from typing import NamedTuple

from fleetmem.aggregator.store import Store
from fleetmem.aggregator.vault import note_ids
from fleetmem.aggregator.vault.disk import Vault
from fleetmem.aggregator.vault.moves import MoveFinder
from fleetmem.core import digests, vault_paths
from fleetmem.core.notes import escape, generated
from fleetmem.core.notes.properties import Value

# Every property that we write, so that all of them can be taken off a forgotten note.
PROPERTIES = (
    *("fleetmem_id", "fleetmem_type", "title", "agent", "host", "hosts", "session_id"),
    *("session_kind", "project_id", "project_name", "started_at", "updated_at", "steps", "model"),
    *("branch", "cwd", "touched", "session_note", "part", "total-sessions", "total-steps"),
    *("session_outcome", "session_resume", "logbook_of"),
)


class Note(NamedTuple):
    properties: Mapping[str, Value]
    body: str


class GeneratedNotes:
    def __init__(self, store: Store, vault: Vault) -> None:
        self._store, self._vault = store, vault
        self._finder = MoveFinder(store, vault)

    def look_again(self) -> None:
        """Forget what was seen of the vault's folders, before a new round of writing."""
        self._finder = MoveFinder(self._store, self._vault)

    def path_of(self, subject: str, part: int = 1) -> str | None:
        query = "SELECT path FROM notes WHERE subject = ? AND part = ?"
        path: str | None = self._store.value(query, subject, part)
        return path

    def subject_at(self, path: str) -> str | None:
        subject: str | None = self._store.value("SELECT subject FROM notes WHERE path = ?", path)
        return subject

    def link(self, subject: str, label: str, in_table: bool = False) -> str:
        """Just the label if the subject has no note."""
        path = self.path_of(subject)
        if path:
            return escape.link(path, label, in_table)
        return escape.cell(label) if in_table else escape.inline(label)

    def reserve(self, subject: str, wanted: str, part: int = 1) -> str:
        """Give a note its path, once: that of an earlier store's note, or else a free one."""
        path = self.path_of(subject, part)
        if path is None:
            note_id = note_ids.of(subject, part)
            path = self._finder.earlier_note(note_id, wanted) or self._free_path(wanted, note_id)
            query = "INSERT INTO notes (subject, part, path) VALUES (?, ?, ?)"
            self._store.execute(query, subject, part, path)
        return path

    def path_of_part(self, subject: str, part: int) -> str:
        return self.reserve(subject, _part_path(self.path_of(subject) or "", part), part)

    def write(self, subject: str, notes: Iterable[Note]) -> int:
        """Make these the subject's notes, and retire any others. Returns how many files changed."""
        changed = parts = 0
        for parts, note in enumerate(notes, 1):
            self.path_of_part(subject, parts)
            changed += self._write(self._rows(subject, parts)[0], note)
        for row in self._rows(subject, parts + 1):
            changed += self._retire(row, is_forgotten=not parts)
        return changed

    def rename(self, subject: str, wanted: str) -> None:
        """Give the notes a new file name, in whichever folder each now is."""
        for row in self._rows(subject):
            old = self._locate(row)
            name = os.path.basename(_part_path(wanted, row["part"]))
            new = os.path.join(os.path.dirname(old or row["path"]), name)
            if new != old:
                new = self._free_path(new, note_ids.of(subject, row["part"]), row["path"])
                if old:
                    self._vault.rename(old, new)
                self._set_path(row, new)

    def follow_moves(self, gone: Iterable[str]) -> list[str]:
        """Look for notes that left these paths. Returns the subjects of those that were found."""
        self.look_again()
        rows = (self._store.row("SELECT * FROM notes WHERE path = ?", path) for path in gone)
        return [row["subject"] for row in rows if row and self._locate(row)]

    def remove_file(self, path: str, line_digests: bytes | None, is_session: bool) -> None:
        """What the user added stays, under a name that gives nothing away."""
        self._vault.update(
            path, lambda text: generated.leftovers(text or "", line_digests, PROPERTIES) or None
        )
        folder = os.path.dirname(path)
        if is_session and self._vault.exists(path):
            self.set_aside(path, "Your notes on a forgotten session")
        while any(vault_paths.is_inside(folder, top) for top in self._vault.layout.generated):
            self._vault.remove_folder_if_empty(folder)
            folder = os.path.dirname(folder)

    def set_aside(self, path: str, name: str) -> None:
        """Give a file that is no longer a note of ours another name, in its folder."""
        wanted = os.path.join(os.path.dirname(path), f"{escape.file_name(name, 120)}.md")
        self._vault.rename(path, self._free_path(wanted, None))

    def _rows(self, subject: str, from_part: int = 1) -> list[sqlite3.Row]:
        query = "SELECT * FROM notes WHERE subject = ? AND part >= ? ORDER BY part"
        return self._store.rows(query, subject, from_part)

    def _write(self, row: sqlite3.Row, note: Note) -> bool:
        note_id = note_ids.of(row["subject"], row["part"])
        properties = {**note.properties, "fleetmem_id": note_id}
        digest = digests.of_bytes((repr(properties) + note.body).encode())
        if digest == row["digest"] and self._vault.exists(row["path"]):
            return False
        path = row["path"]
        # A name that was reserved and is still free needs no second search of its folder.
        if row["digest"] is not None or self._vault.exists(path):
            path = self._locate(row) or self._free_path(path, note_id, path)
        written = self._vault.update(path, partial(_merged, row, properties, note.body))
        found = self._vault.stat(path)
        self._store.execute(
            """UPDATE notes SET path = ?, digest = ?, inode = ?, size = ?, marks = ?
               WHERE subject = ? AND part = ?""",
            *(path, digest, found and str(found.st_ino), found and found.st_size),
            *(generated.line_digests(note.body), row["subject"], row["part"]),
        )
        return written

    def _retire(self, row: sqlite3.Row, is_forgotten: bool) -> bool:
        """A last part may also go because the session was read again, and is now shorter."""
        path = self._locate(row)
        if path:
            is_session = is_forgotten and row["subject"].startswith("session:")
            self.remove_file(path, row["marks"], is_session)
        query = "DELETE FROM notes WHERE subject = ? AND part = ?"
        self._store.execute(query, row["subject"], row["part"])
        return path is not None

    def _locate(self, row: sqlite3.Row) -> str | None:
        """Where the note is now; None if it was deleted or never written."""
        note_id, path = note_ids.of(row["subject"], row["part"]), str(row["path"])
        if note_ids.holds(self._vault, path, note_id, was_ours=row["digest"] is not None):
            return path
        moved = None if row["digest"] is None else self._finder.moved_note(note_id, row)
        if moved:
            self._set_path(row, moved)
        return moved

    def _set_path(self, row: sqlite3.Row, path: str) -> None:
        # Another note may have been deleted from that path, or moved on from it.
        displaced = "UPDATE notes SET path = ? WHERE path = ? AND subject != ?"
        spare = path.removesuffix(".md") + f" ({os.urandom(3).hex()}).md"
        self._store.execute(displaced, spare, path, row["subject"])
        query = "UPDATE notes SET path = ? WHERE subject = ? AND part = ?"
        self._store.execute(query, path, row["subject"], row["part"])

    def _free_path(self, wanted: str, note_id: str | None, own_path: str | None = None) -> str:
        for attempt in count():
            suffix = ("", " (fleetmem)")[attempt] if attempt < 2 else f" (fleetmem {attempt})"
            path = f"{wanted.removesuffix('.md')}{suffix}.md"
            if path != own_path and self.subject_at(path):
                continue
            if not self._finder.is_taken(path) or note_ids.holds(self._vault, path, note_id):
                break
        return path


def _merged(row: sqlite3.Row, properties: dict[str, Value], body: str, text: str | None) -> str:
    if text and row["subject"].startswith("session:") and generated.is_retitled(text, row["marks"]):
        properties = {key: value for key, value in properties.items() if key != "title"}
    return generated.merge(text, properties, body, row["marks"])


def _part_path(first: str, part: int) -> str:
    return first if part == 1 else f"{first.removesuffix('.md')} part {part}.md"
