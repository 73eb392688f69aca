"""The SQLite store. One connection serves every thread, under one re-entrant lock."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from fleetmem.aggregator.store import schema
from fleetmem.core import files, sqlite
from fleetmem.core.errors import FleetmemError

FILE_NAME = "store.db"
SCRATCH = ""  # to SQLite, a private file that goes when it is closed


class Store:
    """Outside `transaction`, each statement is committed and flushed by itself."""

    def __init__(self, path: str, snapshot: bool = False) -> None:
        """A `snapshot` only reads, sees one moment throughout, and may run beside the server."""
        if sqlite3.sqlite_version_info < (3, 38):
            raise FleetmemError(
                f"The aggregator needs SQLite 3.38; this Python has {sqlite3.sqlite_version}.",
                "Run it in its container, or with a newer Python.",
            )
        self.path = path
        self.lock = threading.RLock()
        if path != SCRATCH:
            files.make_private_folder(os.path.dirname(path))
            os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
        self.db = sqlite3.connect(path, isolation_level=None, check_same_thread=False, timeout=30)
        self.db.row_factory = sqlite3.Row
        try:
            if snapshot:
                self.db.executescript("PRAGMA query_only = ON; BEGIN;")
                schema.require_current(self.db, path)
            else:
                self._prepare()
        except BaseException as error:
            self.db.close()
            if sqlite.is_corrupt(error):
                raise damaged(path, str(error)) from None
            raise

    def _prepare(self) -> None:
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON"):
            self.db.execute(f"PRAGMA {pragma}")
        self.db.execute("PRAGMA journal_size_limit = 16000000")
        if self.path != SCRATCH:
            # VACUUM needs as much room as the store, and a container's /tmp is small.
            folder = os.path.dirname(self.path).replace("'", "''")
            self.db.execute(f"PRAGMA temp_store_directory = '{folder}'")
        schema.migrate(self.db, self.path)
        if self.get("epoch") is None:
            self.start_epoch()

    def start_epoch(self) -> None:
        """Tell every host, at its next sync, to send again all that it has."""
        self.set("epoch", os.urandom(8).hex())

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Holds the lock. A transaction inside another one is part of it."""
        with self.lock:
            if self.db.in_transaction:
                yield
                return
            self.db.execute("BEGIN IMMEDIATE")
            try:
                yield
                self.db.execute("COMMIT")
            finally:
                if self.db.in_transaction:
                    self.db.execute("ROLLBACK")

    def execute(self, sql: str, *values: object) -> sqlite3.Cursor:
        with self.lock:
            return self.db.execute(sql, values)

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction():
            self.db.executemany(sql, rows)

    def rows(self, sql: str, *values: object) -> list[sqlite3.Row]:
        with self.lock:
            return self.db.execute(sql, values).fetchall()

    def row(self, sql: str, *values: object) -> sqlite3.Row | None:
        return next(iter(self.rows(sql, *values)), None)

    def column(self, sql: str, *values: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, *values)]

    def value(self, sql: str, *values: object) -> Any:
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def get(self, name: str) -> Any:
        return json.loads(self.value("SELECT value FROM meta WHERE name = ?", name) or "null")

    def set(self, name: str, value: object) -> None:
        if self.get(name) != value:
            self.execute("REPLACE INTO meta VALUES (?, ?)", name, json.dumps(value))

    def check(self) -> None:
        """Read every page. Raises if the store is damaged."""
        with self.lock:
            if problem := sqlite.quick_check(self.db):
                raise damaged(self.path, problem)

    def purge(self) -> None:
        """Leave nothing of deleted rows in free pages or the write-ahead log."""
        with self.lock:
            if not sqlite.purge(self.db):
                raise FleetmemError(
                    f"Another program is still reading erased text in {self.path}.",
                    "Close it. The erasure is then finished by itself.",
                )

    def close(self) -> None:
        with self.lock:
            self.db.close()


def damaged(path: str, detail: str) -> FleetmemError:
    return FleetmemError(
        f"The store {path} is damaged ({detail}). It was left as it is.",
        "On the aggregator, run `fleetmem restore FILE` with the newest file of its backup folder. "
        "If you started it by hand, stop it for that. Hosts then send again what they have.",
    )
