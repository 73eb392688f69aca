"""The index as its callers see it.

Writing and searching are imported on first use, so that each command loads only what it runs.
"""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from fleetmem.core import sqlite
from fleetmem.core.errors import FleetmemError
from fleetmem.core.index import catalog, database
from fleetmem.core.index.catalog import Hit, Reader, Session
from fleetmem.core.index.text import storable
from fleetmem.core.memory.item import Item

if TYPE_CHECKING:
    from fleetmem.core.guards.guard import Guard
    from fleetmem.core.index.answers import Answer
    from fleetmem.core.index.nearness import Near
    from fleetmem.core.notes.logbook_note import Entry


class NoteIndex:
    """Changes show to other readers at `commit()`, or when a `with` block ends without an error.

    Paths are relative to the vault, with forward slashes. One thread at a time may use an instance.
    """

    def __init__(self, path: str | os.PathLike[str], *, readonly: bool = False) -> None:
        self.path = os.fspath(path)
        self.readonly = readonly
        with self._explained():
            opener = database.open_for_reading if readonly else database.open_for_writing
            self._db = opener(self.path)
            # A file that is opened for writing has been made to fit this SQLite.
            self.searchable = database.has_words(self._db) and (not readonly or database.has_fts5())

    def __enter__(self) -> NoteIndex:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if failure is None:
                self.commit()
        finally:
            self.close()

    @property
    def is_built(self) -> bool:
        """False where a missing file, or one of another version, is being read as empty."""
        with self.snapshot() as db:
            return bool(db.execute("PRAGMA database_list").fetchone()[2])

    def close(self) -> None:
        """Drops whatever was not committed."""
        self._db.close()

    def update(self, path: str, text: str) -> None:
        self.update_all({path: text})

    def update_all(self, texts: dict[str, str]) -> None:
        """By path. Reading all and then storing all keeps each step's code in the CPU's cache."""
        from fleetmem.core.index import reader, writer

        notes = [reader.read(storable(path), storable(text)) for path, text in texts.items()]
        with self._writing() as db:
            for note in notes:
                writer.store(db, note, self.searchable)

    def add_item(self, item: Item) -> None:
        """Without its note, for an index of the past."""
        from fleetmem.core.index import writer

        with self._writing() as db:
            writer.add_item(db, item)

    def remove(self, path: str) -> None:
        from fleetmem.core.index import writer

        with self._writing() as db:
            writer.remove(db, storable(path), self.searchable)

    def commit(self) -> None:
        with self._explained():
            self._db.commit()

    def purge(self) -> None:
        """Commit, then rewrite the file so that nothing of removed text is left in it."""
        with self._writing() as db:
            if self.searchable:
                db.execute("INSERT INTO words (words) VALUES ('optimize')")
            db.commit()
            is_purged = sqlite.purge(db)
        if not is_purged:
            raise FleetmemError(
                f"Another program is still reading removed text in {self.path}.",
                "Close it and try again.",
            )

    def get_meta(self, key: str) -> str | None:
        with self.snapshot() as db:
            row = db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def set_meta(self, key: str, value: str) -> None:
        """Takes the lock in any case, but the same value again leaves the disk alone."""
        with self._writing() as db:
            if self.get_meta(key) != value:
                db.execute("REPLACE INTO meta VALUES (?, ?)", (key, value))

    def paths(self) -> set[str]:
        """Every note given to `update`, searchable or not."""
        with self.snapshot() as db:
            return {path for (path,) in db.execute("SELECT path FROM notes")}

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        host: str | None = None,
        agent: str | None = None,
        project: str | None = None,
        since: str | None = None,
        until: str | None = None,
        touched: str | None = None,
        file: str | None = None,
        exclude_prefix: str | None = None,
        read: Reader | None = None,
        near: Sequence[Near] = (),
    ) -> list[Hit]:
        """Best first; with a filter and no query, newest first.

        `since` and `until` are inclusive: a month, a day or a time in UTC, or a span such as 7d.
        `file` is the end of a path that was edited. Hits have their offsets only with `read`.
        With `near`, meaning counts too.
        """
        from fleetmem.core.index import search, work

        if not self.searchable:
            raise FleetmemError(
                "Search needs SQLite's FTS5 extension, which this Python lacks.",
                "Install a Python whose sqlite3 module has FTS5, then sync.",
            )
        limit = max(0, min(limit, 1_000_000))
        with self.snapshot() as db:
            editors = work.editors_of(db, storable(file)) if file else None
            wanted = catalog.note_filter(
                db, editors, host, agent, project, since, until, touched, exclude_prefix
            )
            if query.strip():
                return search.search(db, storable(query), wanted, limit, read, near)
            return search.newest(db, wanted, limit, touched, editors, read) if wanted[0] else []

    def answers(
        self,
        query: str,
        *,
        limit: int,
        read: Reader,
        allows: Callable[[Hit], bool],
        near: Sequence[Near] = (),
    ) -> list[Answer]:
        """Whole passages, from the best sessions and notes that are allowed. None without FTS5."""
        from fleetmem.core.index import search

        if not self.searchable:
            return []
        with self.snapshot() as db:
            return search.answer(db, storable(query), limit, read, allows, near)

    def items(
        self,
        *,
        keyword: str | None = None,
        category: str | None = None,
        scope: str | None = None,
        kind: str | None = None,
        project: str | None = None,
        session: str | None = None,
        not_kept_by: str | None = None,
        limit: int | None = None,
    ) -> list[Item]:
        """Newest first. `project` and `session` hide the items of other projects and sessions."""
        equal = {"category": category, "scope": scope, "kind": kind}
        with self.snapshot() as db:
            return catalog.items(db, keyword, equal, project, session, limit, not_kept_by)

    def lessons_learned_in(self, project_id: str) -> list[Item]:
        """The global lessons that link to a session of this project, newest first."""
        with self.snapshot() as db:
            return catalog.lessons_learned_in(db, project_id)

    def item(self, item_id: str) -> Item | None:
        with self.snapshot() as db:
            found = catalog.items(db, None, {"id": item_id.lstrip("^")}, None, None, 1)
        return found[0] if found else None

    def guards(self) -> list[Guard]:
        """Of every machine and project, for `guards.stopping`."""
        from fleetmem.core.guards.guard import of_item

        with self.snapshot() as db:
            return [guard for item in catalog.guarded_items(db) for guard in of_item(item)]

    def logbook(
        self,
        names: Collection[str] = (),
        since: str = "",
        with_looks: bool = False,
        limit: int | None = None,
    ) -> list[Entry]:
        """Newest first. `names` are the plain ones of a machine; with none, of every machine."""
        from fleetmem.core.index import lab

        with self.snapshot() as db:
            return lab.logbook(db, names, since, with_looks, limit)

    def set_lab_status(self, status: Mapping[str, Any]) -> None:
        """What no note holds: the `verdicts` on items' checks, and what is `failing`."""
        from fleetmem.core.index import lab

        with self._writing() as db:
            lab.set_status(db, status)

    def sessions(self, *, project: str | None = None, limit: int | None = 10) -> list[Session]:
        """The most recently active first."""
        with self.snapshot() as db:
            return catalog.sessions(db, project, limit)

    def project_folder(self, project_id: str) -> str | None:
        """The project's folder from the top of the vault, such as "Projects/homelab"."""
        with self.snapshot() as db:
            return catalog.project_folder(db, project_id)

    @contextmanager
    def snapshot(self) -> Iterator[sqlite3.Connection]:
        """For this package's queries: all of them see the same commit."""
        with self._explained():
            if self._db.in_transaction:
                yield self._db
                return
            self._db.execute("BEGIN")
            try:
                yield self._db
            finally:
                self._db.rollback()

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        """A failure undoes everything since the last commit, so half a note is never committed."""
        if self.readonly:
            raise ValueError("This index was opened read-only.")
        with self._explained():
            if not self._db.in_transaction:
                self._db.execute("BEGIN IMMEDIATE")
            try:
                yield self._db
            except BaseException:
                self._db.rollback()
                raise

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError:
            raise
        except sqlite3.DatabaseError as error:
            raise database.explain(self.path, error) from error
        except UnicodeDecodeError as error:  # SQLite's own message quotes the damaged bytes
            raise database.IndexDamaged(self.path, error) from error
