"""The replica's files, with a record of what we put there, so that an edit can be told apart."""

from __future__ import annotations

import os
import time
from contextlib import suppress

from fleetmem.core import digests, files, sqlite, vault_paths
from fleetmem.core.home import host_path
from fleetmem.host.database import CacheDatabase

# Looking at every file of a very large replica would cost more than the rest of a sync.
_AUDITED_PER_SYNC = 2500
_READ_ONLY = 0o400


def root() -> str:
    return host_path("replica")


def set_aside_root() -> str:
    return host_path("set-aside")


def rescued_root() -> str:
    return host_path("rescued")


def files_under(root: str) -> list[str]:
    return sorted(
        os.path.join(folder, name) for folder, _, names in os.walk(root) for name in names
    )


class ReplicaStore(CacheDatabase):
    SCHEMA = """
        CREATE TABLE files (
            path TEXT PRIMARY KEY,
            digest TEXT,    -- of what we wrote; null until the first write is recorded
            stamp TEXT,     -- size and time of the file when it last had that digest
            incoming TEXT   -- of what we are about to write, in case we die half-way
        ) WITHOUT ROWID;
        CREATE INDEX unsettled ON files (path) WHERE incoming != '';
    """

    def __init__(self) -> None:
        super().__init__(host_path("replica.db"))
        self.set_aside: list[str] = []

    def digest(self, path: str) -> str | None:
        row = self.db.execute("SELECT digest FROM files WHERE path = ?", (path,)).fetchone()
        return row[0] if row else None

    def paths(self) -> set[str]:
        return {path for (path,) in self.db.execute("SELECT path FROM files")}

    def paths_on_disk(self) -> set[str]:
        found = (os.path.relpath(file, root()) for file in files_under(root()))
        return set(filter(vault_paths.is_safe, found))

    def audit(self) -> list[str]:
        """Files that are missing or no longer ours: all of Meta/, and the others in turn.

        Also those of a pull that was cut short, which the index may not have.
        """
        wrong = {path for (path,) in self.db.execute("SELECT path FROM files WHERE incoming != ''")}
        query = "SELECT path, stamp FROM files WHERE path > ? AND path < ? LIMIT ?"
        start = self.get("audited_to") or ""
        turn = self.db.execute(query, (start, "\U0010ffff", _AUDITED_PER_SYNC)).fetchall()
        self.set("audited_to", turn[-1][0] if len(turn) == _AUDITED_PER_SYNC else "")
        meta = self.db.execute(query, ("Meta/", "Meta0", -1)).fetchall()
        prefix = root() + "/"
        for path, stamp in turn + meta:
            if path in wrong or (stamp is not None and _stamp(prefix + path) == stamp):
                continue
            data, digest = files.read_bytes(prefix + path), self.digest(path)
            if data is not None and digests.of_bytes(data) == digest:
                self._record(path, digest)
            else:
                wrong.add(path)
        return sorted(wrong)

    def expect(self, contents: dict[str, bytes]) -> None:
        for path, data in contents.items():
            digest = digests.of_bytes(data)
            self._rescue_edit(path, digest)
            self.db.execute("INSERT OR IGNORE INTO files (path) VALUES (?)", (path,))
            self.db.execute("UPDATE files SET incoming = ? WHERE path = ?", (digest, path))
        self.commit()

    def write(self, path: str, data: bytes) -> None:
        file, staging = _located(path), _staging()
        files.make_private_folder(os.path.dirname(file))
        with files.staged(staging, data, _READ_ONLY, flush=False):
            os.replace(staging, file)
        self._record(path, digests.of_bytes(data))

    def remove(self, path: str) -> None:
        self._rescue_edit(path, None)
        files.remove(_located(path))
        self.db.execute("DELETE FROM files WHERE path = ?", (path,))
        folder = os.path.dirname(path)
        with suppress(OSError):  # stops at the first folder that is not empty
            while folder:
                os.rmdir(_located(folder))
                folder = os.path.dirname(folder)

    def purge(self) -> None:
        """A note's name holds its topic."""
        files.remove(_staging())
        sqlite.purge(self.db)

    def _record(self, path: str, digest: str) -> None:
        row = (path, digest, _stamp(_located(path)))
        self.db.execute("REPLACE INTO files VALUES (?, ?, ?, NULL)", row)

    def _rescue_edit(self, path: str, incoming: str | None) -> None:
        data = files.read_bytes(_located(path))
        if not data:
            return
        # A write that was cut short before it was recorded is ours too.
        landed = "UPDATE files SET digest = incoming, stamp = NULL WHERE path = ? AND incoming = ?"
        self.db.execute(landed, (path, digests.of_bytes(data)))
        recorded = self.digest(path)
        # If the record was lost, a file that is still read-only is taken to be as we left it.
        if recorded is None and os.stat(_located(path)).st_mode & 0o777 == _READ_ONLY:
            return
        if digests.of_bytes(data) not in (incoming, recorded):
            moment = time.strftime("%Y-%m-%d-%H%M%S-") + digests.of_bytes(data)[:6]
            kept = os.path.join(set_aside_root(), moment, path)
            files.write_atomic(kept, data)
            self.set_aside.append(kept)


def _staging() -> str:
    """One name, so that a kill leaves one file at most, which the next write takes away."""
    return root() + files.TEMPORARY_SUFFIX


def _located(path: str) -> str:
    return os.path.join(root(), vault_paths.checked(path))


def _stamp(file: str) -> str | None:
    try:
        stat = os.stat(file)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return f"{stat.st_size}:{stat.st_mtime_ns}"
