"""Keeps the vectors in line with the shared notes. It holds no lock while the model computes."""

import threading
import time
from contextlib import suppress

from fleetmem.aggregator import faults
from fleetmem.aggregator.logs import log
from fleetmem.aggregator.meaning import pieces
from fleetmem.aggregator.meaning.embedder import Embedder, NotFetched
from fleetmem.aggregator.meaning.index import MeaningIndex
from fleetmem.aggregator.vault.catalog import Catalog
from fleetmem.core import digests
from fleetmem.core.errors import FleetmemError
from fleetmem.core.memory import items

_NICENESS = 10
_BATCH = 16
_TICK_SECONDS = 1
_ROUND_SECONDS = 10  # then the backlog is listed again, so that what is new goes first
_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 5, 600
# Each sync has the catalog look at the vault. This is for what changes with no sync.
_LOOK_AT_MOST_EVERY_SECONDS, _REST_PER_LOOK = 10, 2000


class Worker:
    def __init__(self, index: MeaningIndex, catalog: Catalog, stopping: threading.Event) -> None:
        self._index, self._catalog, self._stopping = index, catalog, stopping
        self._embedder = Embedder(index.settings, _NICENESS, stopping)
        self._done_with: object = None  # the state of things in which nothing was left to do
        self._failed: dict[str, float] = {}  # when, by path; these go last, and so block no other
        self._is_checked = False  # in this round; one with no new text does not load the model
        self._next_look = 0.0
        index.in_doubt.set()

    def run(self) -> None:
        """Until the aggregator stops."""
        retry = _FIRST_RETRY_SECONDS
        while not self._stopping.is_set():
            try:
                self._look()
                self.catch_up()
                retry = _FIRST_RETRY_SECONDS
                self._stopping.wait(_TICK_SECONDS)
            except Exception as error:
                self._note_fault(error)
                self._rest(retry)
                retry = min(2 * retry, _LAST_RETRY_SECONDS)

    def close(self) -> None:
        self._embedder.close()

    def catch_up(self) -> None:
        index = self._index
        while not self._stopping.is_set():
            state = (self._catalog.generation, self._catalog.position, index.resets)
            index.progressed_at = time.time()
            if state == self._done_with and not index.in_doubt.is_set():
                return
            self._done_with = state if self._round() else None
            index.fault = None

    def _round(self) -> bool:
        """Whether it got to the end of the backlog."""
        index, self._is_checked = self._index, False
        with index.lock:
            is_ready = index.vectors.model() == index.settings.identity
        if index.in_doubt.is_set() or not is_ready:
            index.in_doubt.clear()
            self._check_model()
        backlog, resets = index.backlog(), index.resets
        self._failed = {path: at for path, at in self._failed.items() if path in backlog.waiting}
        end = time.monotonic() + _ROUND_SECONDS
        for path in sorted(backlog.waiting, key=self._turn):
            if self._stopping.is_set() or time.monotonic() > end or index.resets != resets:
                return False
            self._failed[path] = time.monotonic()
            self._embed(path, resets)
            del self._failed[path]
        # Last, since a note that was moved inherits their vectors.
        for path in backlog.gone:
            with index.lock:
                index.vectors.remove(path)
        return True

    def _turn(self, path: str) -> tuple[float, bool]:
        is_memory = items.scope_of(path, project_id="any") is not None
        return self._failed.get(path, 0), not is_memory

    def _check_model(self) -> None:
        """Fetches it if it is missing, and drops the vectors of any other."""
        index = self._index
        try:
            sample = self._embedder.sample()
        except NotFetched:
            if not index.fault:
                log.info("Fetching the embedding model", model=index.settings.model)
            index.is_fetching = not index.fault
            try:
                self._embedder.fetch()
            finally:
                index.is_fetching = False
            log.info("Fetched the embedding model", model=index.settings.model)
            sample = self._embedder.sample()
        with index.lock:
            if index.vectors.adopt(index.settings.identity, sample):
                index.resets += 1
        self._is_checked = True

    def _embed(self, path: str, resets: int) -> None:
        index, text = self._index, self._catalog.read(path)
        if text is None:
            self._catalog.refresh()  # it lists what became of the note, or the vault is missing
            return
        cut, digest = pieces.cut(path, text), digests.of_bytes(text.encode())
        with index.lock:
            vectors = index.vectors.reusable(path, digest, cut.identity)
        new = list({piece.key: piece for piece in cut.pieces if piece.key not in vectors}.values())
        if new and not self._is_checked:
            self._check_model()
        for at in range(0, len(new), _BATCH):
            if index.resets != resets:
                return
            batch = new[at : at + _BATCH]
            embedded = self._embedder.embed(index.redacted([piece.text for piece in batch]))
            vectors.update(zip((piece.key for piece in batch), embedded, strict=True))
            index.progressed_at = time.time()
        with index.lock:
            if index.resets == resets:
                index.vectors.put(path, digest, cut, vectors)

    def _look(self) -> None:
        if time.monotonic() < self._next_look:
            return
        began = time.thread_time()
        with suppress(FleetmemError, OSError):  # the vault's probe tells of it
            self._catalog.refresh()
        rest = (time.thread_time() - began) * _REST_PER_LOOK
        self._next_look = time.monotonic() + min(max(_LOOK_AT_MOST_EVERY_SECONDS, rest), 300)

    def _note_fault(self, error: Exception) -> None:
        if self._stopping.is_set():
            return
        fault = faults.explained(error, "Embedding")
        if str(fault) != str(self._index.fault):
            log.warning(f"Embedding is held up. {fault}")
        self._index.fault = fault

    def _rest(self, seconds: float) -> None:
        """A search or `verify` cuts it short, since whoever mended the fault will try one."""
        self.close()
        doubt, end = self._index.in_doubt, time.monotonic() + seconds
        doubt.clear()
        while not self._stopping.wait(_FIRST_RETRY_SECONDS):
            if doubt.is_set() or time.monotonic() >= end:
                break
        doubt.set()
