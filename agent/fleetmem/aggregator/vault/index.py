"""The aggregator's own index of the shared notes. It is brought up to date only when needed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from fleetmem.aggregator.locks import OrderedLock
from fleetmem.aggregator.vault.catalog import Catalog
from fleetmem.aggregator.vault.disk import Vault
from fleetmem.core.index import IndexDamaged, NoteIndex
from fleetmem.core.sqlite import discard

_NOTES_PER_COMMIT = 500


class VaultIndex:
    def __init__(self, path: str, vault: Vault, catalog: Catalog, lock: OrderedLock) -> None:
        self._path, self._vault, self._catalog = path, vault, catalog
        self._lock = lock
        self.lab_status: Callable[[], dict[str, Any]] = dict  # what no note holds

    @contextmanager
    def current(self) -> Iterator[NoteIndex]:
        """For reading, under the index's lock. The first call on a large vault takes a while."""
        self._catalog.refresh()
        with self._lock:
            try:
                self._catch_up()
            except IndexDamaged:
                discard(self._path)
                self._catch_up()
            with NoteIndex(self._path, readonly=True) as index:
                yield index

    def erase(self) -> None:
        with self._lock:
            discard(self._path)

    def _catch_up(self) -> None:
        generation = self._catalog.generation
        with NoteIndex(self._path, readonly=True) as index:
            is_current = index.get_meta("generation") == generation
        if not is_current:
            discard(self._path)
        with NoteIndex(self._path) as index:
            read = self._catalog.reader()
            position = int(index.get_meta("position") or 0)
            while entries := self._catalog.after(position, _NOTES_PER_COMMIT):
                for path, digest, _ in entries:
                    is_note = digest and path.lower().endswith(".md")
                    text = read(path) if is_note else None
                    if text is None:
                        index.remove(path)
                    else:
                        index.update(path, text)
                self._vault.require()
                position = entries[-1].position
                index.set_meta("position", str(position))
                index.set_meta("generation", generation)
                index.commit()
            index.set_lab_status(self.lab_status())
