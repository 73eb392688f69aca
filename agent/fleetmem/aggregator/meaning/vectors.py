"""The file `vectors.db`: a row for each note, with its pieces' vectors and none of their text."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from fleetmem.aggregator.meaning.pieces import Cut
from fleetmem.core import sqlite
from fleetmem.core.errors import FleetmemError

VERSION = 1  # raise it when the tables change, or how notes are cut
_TABLES = f"""
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE model (name TEXT NOT NULL, sample BLOB NOT NULL);
CREATE TABLE notes (
    path TEXT PRIMARY KEY, digest TEXT NOT NULL, identity TEXT NOT NULL,
    pieces TEXT NOT NULL,  -- [[key, start, item], ...]
    vectors BLOB NOT NULL);  -- one after another, a signed byte for each dimension
CREATE INDEX notes_by_digest ON notes (digest, path);
CREATE INDEX notes_by_identity ON notes (identity);
PRAGMA user_version = {VERSION};
COMMIT;
"""
_SAME_MODEL = 0.98  # the likeness of one text's vectors, on another CPU or a GPU


class Damaged(FleetmemError):
    """The file has been discarded."""


class Vectors:
    """One thread at a time may use it. Each call opens the file, so nothing stays in memory."""

    def __init__(self, path: str) -> None:
        self.path = path

    def exists(self) -> bool:
        return os.path.exists(self.path)

    def adopt(self, model: str, sample: bytes) -> bool:
        """Whether it had to start afresh. `sample` shows another model under the same name."""
        with self._opened() as db:
            known = db.execute("SELECT name, sample FROM model").fetchone()
        if known and known[0] == model and _likeness(known[1], sample) >= _SAME_MODEL:
            return False
        self.discard()
        with self._opened() as db:
            db.execute("INSERT INTO model VALUES (?, ?)", (model, sample))
        return True

    def model(self) -> str | None:
        with self._opened() as db:
            return next((name for (name,) in db.execute("SELECT name FROM model")), None)

    def digests(self) -> dict[str, str]:
        """Of each note as it was embedded, by path."""
        with self._opened() as db:
            return dict(db.execute("SELECT path, digest FROM notes"))

    def reusable(self, path: str, digest: str, identity: str) -> dict[str, bytes]:
        """By their pieces' keys, the vectors of this note before it was edited or moved."""
        found = {}
        query = "SELECT pieces, vectors FROM notes WHERE path = ? OR digest = ? OR identity = ?"
        with self._opened() as db:
            for pieces, vectors in db.execute(query, (path, digest, identity)):
                keys = [key for key, _, _ in json.loads(pieces)]
                for number, key in enumerate(keys):
                    size = len(vectors) // len(keys)
                    found[key] = vectors[number * size : (number + 1) * size]
        return found

    def put(self, path: str, digest: str, cut: Cut, vectors: dict[str, bytes]) -> None:
        """A piece with no vector is left out, and the note then counts as not embedded."""
        pieces = [(piece.key, piece.start, piece.item) for piece in cut.pieces]
        pieces = [piece for piece in pieces if piece[0] in vectors]
        digest = digest if len(pieces) == len(cut.pieces) else ""
        joined = b"".join(vectors[key] for key, _, _ in pieces)
        with self._opened() as db:
            row = (path, digest, cut.identity, json.dumps(pieces), joined)
            db.execute("REPLACE INTO notes VALUES (?, ?, ?, ?, ?)", row)

    def remove(self, path: str) -> None:
        with self._opened() as db:
            db.execute("DELETE FROM notes WHERE path = ?", (path,))

    def purge(self) -> None:
        """Rewrites the file, so that nothing of what was removed is left in it."""
        with self._opened() as db:
            if not sqlite.purge(db):
                raise FleetmemError(
                    f"Another program is still reading removed vectors in {self.path}.",
                    "Close it and try again.",
                )

    def discard(self) -> None:
        sqlite.discard(self.path)

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(self._connect()) as db:
                yield db
        except sqlite3.DatabaseError as error:
            if not sqlite.is_damage(error):
                raise
            self.discard()
            raise Damaged(f"{self.path} was damaged.", "The aggregator makes it again.") from None

    def _connect(self) -> sqlite3.Connection:
        if self.exists():
            with closing(sqlite3.connect(self.path)) as db:
                is_current = sqlite.version(db) == VERSION
            if not is_current:
                self.discard()
        if not self.exists():
            os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
            with closing(sqlite3.connect(self.path)) as db:
                db.executescript(_TABLES)
        db = sqlite3.connect(self.path, timeout=30, isolation_level=None)
        db.execute("PRAGMA synchronous = NORMAL")
        return db


def _likeness(one: bytes, other: bytes) -> float:
    a, b = memoryview(one).cast("b"), memoryview(other).cast("b")
    if len(a) != len(b):
        return 0.0
    lengths = (sum(x * x for x in a) * sum(y * y for y in b)) ** 0.5
    return float(sum(x * y for x, y in zip(a, b, strict=True)) / lengths) if lengths else 1.0
