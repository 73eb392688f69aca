"""Lists the shared files, numbered by change, so that a reader fetches only what is new."""

import os
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from fleetmem.aggregator.hosts.registry import Registry
from fleetmem.aggregator.store import Store
from fleetmem.aggregator.vault.disk import Vault
from fleetmem.aggregator.vault.leases import BeingSaved
from fleetmem.aggregator.vault.screen import Screen
from fleetmem.aggregator.vault.sharing import Sharing, is_shareable
from fleetmem.core import digests, vault_paths
from fleetmem.core.errors import FleetmemError
from fleetmem.core.memory import private

# A file this fresh could change again without a new time, so it is read again at the next look.
_SETTLED_NANOSECONDS = 2 * 10**9

# Why a file is left out. Each is a sentence about its path, with a remedy.
CONFLICT = "is a conflict copy. Merge what you want of it into its note, and delete it."
LARGE = "is too large. Split it."
UNREADABLE = "is not readable. Correct its owner or its mode."
NOT_TEXT = f"is not UTF-8 text. {vault_paths.SAVE_AS_UTF8}"
OUTDATED = "is an old copy of a generated note, or holds what was erased. Delete it."

Listener = Callable[[dict[str, str | None]], None]  # new digests by path; None for a deletion


class Entry(NamedTuple):
    path: str
    digest: str | None
    position: int


class _LeftOut(Exception):
    """Its argument is the reason."""


class Catalog:
    """Covers our own folders, and those that are opted in for any host."""

    def __init__(
        self,
        store: Store,
        vault: Vault,
        hosts: Registry,
        sharing: Sharing,
        new_screen: Callable[[], Screen],
    ) -> None:
        self._store, self._vault, self._hosts, self._sharing = store, vault, hosts, sharing
        self.listeners: list[Listener] = []  # called under the store's lock, so they must be quick
        self.before_look: list[Callable[[], None]] = []  # these may change what is shared
        self.returned: set[str] = set()  # files in which something erased was found again
        self._new_screen = new_screen
        self._last_began = 0.0
        self._left_out: dict[str, str] = {}

    @property
    def generation(self) -> str:
        """Changes when positions no longer tell a reader all that it must drop."""
        marker = self._vault.marker
        known_by = [self._store.get("epoch"), self._store.get("erasures"), marker and marker.id]
        return digests.of_value(known_by)

    @property
    def position(self) -> int:
        """Of the latest change."""
        return int(self._store.get("position") or 0)

    def refresh(self, folder: str | None = None) -> None:
        """Look at the vault, or at one folder. Raises if it is not there, rather than empty."""
        asked = time.monotonic()
        with self._store.transaction():
            if self._last_began > asked:  # another thread looked while this one waited
                return
            began = time.monotonic()
            self._vault.require()
            for prepare in self.before_look:
                prepare()
            changes = self._record(self._look(folder), folder)
            self._vault.require()
            for listener in self.listeners if changes else ():
                listener(changes)
            if folder is None:
                self._last_began = began

    def after(self, position: int, limit: int = -1) -> list[Entry]:
        query = "SELECT path, digest, position FROM files WHERE position > ? ORDER BY 3 LIMIT ?"
        return [Entry(*row) for row in self._store.rows(query, position, limit)]

    def holds(self, path: str) -> bool:
        return bool(self._store.value("SELECT digest FROM files WHERE path = ?", path))

    def read(self, path: str) -> str | None:
        """A file as hosts, the index and the page get it. None if it is absent or left out."""
        return self.reader()(path)

    def reader(self) -> Callable[[str], str | None]:
        """As `read`, for many files."""
        screen = self._new_screen()

        def read(path: str) -> str | None:
            try:
                return self._read(path, screen)[1]
            except BeingSaved:
                # Whoever asked takes it for gone, so it has to be listed again.
                query = "UPDATE files SET digest = 'unread', stamp = NULL WHERE path = ?"
                self._store.execute(query, path)
                return None
            except _LeftOut:
                return None

        return read

    def left_out(self) -> dict[str, str]:
        """Files that the last look could not share, each with its reason from this module."""
        with self._store.lock:
            return dict(self._left_out)

    def read_again(self, path: str | None = None) -> None:
        """At the next look, even if the file has not changed. With no path, every file."""
        query = "UPDATE files SET stamp = NULL WHERE stamp IS NOT NULL AND coalesce(path = ?, 1)"
        self._store.execute(query, path)

    def start_generation(self) -> None:
        """Forget the names of deleted files, and have every reader purge what it held of them."""
        with self._store.transaction():
            self._store.execute("DELETE FROM files WHERE digest IS NULL")
            self._store.set("erasures", os.urandom(8).hex())

    def _look(self, folder: str | None) -> Iterator[tuple[str, os.stat_result]]:
        opted = self._hosts.policy_of(None).shared_folders
        tops = [folder] if folder else [*self._sharing.folders(), *opted]
        kept = self._left_out.items() if folder else ()
        self._left_out = {path: why for path, why in kept if not path.startswith(f"{folder}/")}
        for top in tops:
            for path, found in self._vault.walk(top):
                if self._sharing.is_own(path) or any(vault_paths.is_inside(path, f) for f in opted):
                    if vault_paths.is_conflict_copy(path):
                        self._left_out[path] = CONFLICT
                    else:
                        yield path, found

    def _record(
        self, present: Iterator[tuple[str, os.stat_result]], folder: str | None
    ) -> dict[str, str | None]:
        low, high = (f"{folder}/", f"{folder}0") if folder else ("", "\U0010ffff")
        query = "SELECT path, digest, stamp, source FROM files WHERE path > ? AND path < ?"
        known = {row[0]: row[1:] for row in self._store.rows(query, low, high)}
        changes: dict[str, str | None] = {}
        details, screen = [], self._new_screen()
        for path, found in dict(present).items():
            digest, old_stamp, old_source = known.pop(path, (None, None, None))
            stamp = f"{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}"
            if stamp == old_stamp or not is_shareable(path):
                continue
            try:
                source, current = self._digests(path, screen)
            except BeingSaved:
                continue
            if current != digest:
                changes[path] = current
            is_settled = time.time_ns() - found.st_ctime_ns > _SETTLED_NANOSECONDS
            if current and (is_settled or current != digest or source != old_source):
                details.append((stamp if is_settled else None, source, path))
        changes |= {path: None for path, (digest, _, _) in known.items() if digest}
        last = self.position
        self._store.execute_many(
            "REPLACE INTO files (path, digest, position) VALUES (?, ?, ?)",
            [(path, changes[path], last + n) for n, path in enumerate(changes, 1)],
        )
        self._store.execute_many("UPDATE files SET stamp = ?, source = ? WHERE path = ?", details)
        self._store.set("position", last + len(changes))
        return changes

    def _digests(self, path: str, screen: Screen) -> tuple[str | None, str | None]:
        """Of the file itself, and of what is shared of it."""
        try:
            whole, shared = self._read(path, screen)
        except _LeftOut as why:
            self._left_out[path] = str(why)
            return None, None
        if whole is None or shared is None:
            return None, None
        source = digests.of_bytes(whole.encode())
        return source, source if shared == whole else digests.of_bytes(shared.encode())

    def _read(self, path: str, screen: Screen) -> tuple[str | None, str | None]:
        """The file's text, and what is shared of it."""
        try:
            data = self._vault.read_bytes(path, vault_paths.MAX_NOTE_BYTES + 1, whole=True)
            if data is None:
                return None, None
            if len(data) > vault_paths.MAX_NOTE_BYTES:
                raise _LeftOut(LARGE)
            text = vault_paths.decode(path, data)
        except vault_paths.NotText:
            raise _LeftOut(NOT_TEXT) from None
        except BeingSaved:
            raise
        except (PermissionError, FleetmemError):
            raise _LeftOut(UNREADABLE) from None
        allowed = screen.shared(path, text)
        if allowed != text:
            self.returned.add(path)
        if allowed is None:
            raise _LeftOut(OUTDATED)
        return text, private.mask(allowed)
