"""The vectors of the shared notes, as searches, erasures and the worker share them."""

import sqlite3
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple, TypeVar

from fleetmem.aggregator import faults
from fleetmem.aggregator.meaning import pieces
from fleetmem.aggregator.meaning.embedder import Embedder, NotFetched
from fleetmem.aggregator.meaning.vectors import Damaged, Vectors
from fleetmem.aggregator.settings.meaning import MeaningSettings
from fleetmem.aggregator.vault.catalog import Catalog
from fleetmem.core import digests
from fleetmem.core.errors import FleetmemError
from fleetmem.core.index.nearness import Found, Near
from fleetmem.core.redaction import Redactor

_MOST_NEAR = 500  # of items, and as many sessions; the asker's filters choose among them
_QUERY_CHARS = 1000
_T = TypeVar("_T")


class Backlog(NamedTuple):
    shared: dict[str, str]  # each note's digest by its path, the latest change first
    waiting: list[str]  # new or changed since they were embedded
    gone: list[str]


class MeaningIndex:
    def __init__(
        self,
        settings: MeaningSettings,
        path: str,
        catalog: Catalog,
        redactor: Callable[[], Redactor],
        stopping: threading.Event,
    ) -> None:
        self.settings, self.vectors = settings, Vectors(path)
        self.lock = threading.RLock()  # for `vectors` and `resets`; none is taken inside it
        self.resets = 0  # erasures and changes of model: what was read before one is not stored
        # The worker sets these three.
        self.is_fetching = False
        self.fault: FleetmemError | None = None
        self.progressed_at = time.time()
        self.in_doubt = threading.Event()  # has the worker check the model and the file again
        self._catalog, self._redactor = catalog, redactor
        self._embedder = Embedder(settings, niceness=0, stopping=stopping)
        self._asking = ThreadPoolExecutor(1, "meaning")

    def nearest(self, query: str, seconds: float, allows: Callable[[str], bool] = bool) -> Found:
        """Among the notes whose paths are allowed. Raises if there is no answer in time."""
        if not self.settings.enabled:
            raise FleetmemError(
                "Search by meaning is turned off on the aggregator.",
                "Set meaning.enabled to true, in the inventory or the aggregator's settings.toml.",
            )
        return self._within(seconds, lambda: self._among(self._nearest(query), allows))

    def redacted(self, texts: list[str]) -> list[str]:
        """As a model may be given them. Nothing has redacted what a person wrote in the vault."""
        redact = self._redactor().redact
        return [redact(text).encode(errors="replace").decode() for text in texts]

    def try_model(self, seconds: float) -> None:
        """Raises what keeps the model from working."""
        self._within(seconds, self._embedder.sample)

    def backlog(self) -> Backlog:
        entries = reversed(self._catalog.after(0))
        shared = {e.path: e.digest for e in entries if e.digest and e.path.lower().endswith(".md")}
        with self.lock:
            embedded = self.vectors.digests()
        waiting = [path for path, digest in shared.items() if embedded.get(path) != digest]
        return Backlog(shared, waiting, [path for path in embedded if path not in shared])

    def erase(self) -> None:
        """Drops each vector whose text has left the catalog, and keeps the rest. Needs no model."""
        with self.lock:
            self.resets += 1
            if not self.vectors.exists():
                return
        try:
            with suppress(Damaged):
                self._drop_erased()
        finally:
            with self.lock:
                self.resets += 1

    def close(self) -> None:
        self._asking.shutdown(wait=False, cancel_futures=True)
        self._embedder.close()

    def _drop_erased(self) -> None:
        backlog, read = self.backlog(), self._catalog.reader()
        with self.lock:
            embedded = self.vectors.digests()
        # Those that are gone come last, since a note that was renamed inherits from them.
        for path in (*backlog.waiting, *backlog.gone):
            if path not in embedded and not backlog.gone:
                continue
            text = read(path) if path in backlog.shared else None
            if text is None:
                with self.lock:
                    self.vectors.remove(path)
                continue
            cut, digest = pieces.cut(path, text), digests.of_bytes(text.encode())
            with self.lock:
                kept = self.vectors.reusable(path, digest, cut.identity)
                if kept or path in embedded:
                    self.vectors.put(path, digest, cut, kept)
        with self.lock:
            self.vectors.purge()

    def _nearest(self, query: str) -> list[Near]:
        with self.lock:
            is_ready = self.vectors.model() == self.settings.identity
        if not is_ready:
            self._embedder.sample()  # a model that does not work is the likelier cause
            raise FleetmemError("Nothing is embedded yet.", "The aggregator does it while it runs.")
        (query,) = self.redacted([query])
        return self._embedder.nearest(query[:_QUERY_CHARS], self.vectors.path)

    def _among(self, near: list[Near], allows: Callable[[str], bool]) -> Found:
        backlog = self.backlog()
        items: list[Near] = []
        sessions: list[Near] = []
        for each in near:
            kind = items if each.item else sessions
            if len(kind) < _MOST_NEAR and each.path in backlog.shared and allows(each.path):
                kind.append(each)
        return Found([*items, *sessions], sum(map(allows, backlog.waiting)))

    def _within(self, seconds: float, work: Callable[[], _T]) -> _T:
        """Late work goes on, so that a model that is slow to load is there for the next query."""
        if self.is_fetching:
            raise NotFetched(
                f"The embedding model {self.settings.model} is being fetched.", "Wait for it."
            )
        if self.fault:
            self.in_doubt.set()
        future = self._asking.submit(work)
        try:
            return future.result(seconds)
        except TimeoutError:
            future.cancel()
            raise FleetmemError(
                f"The embedding model did not answer within {seconds:g} seconds.",
                "Try again. If it stays so, look at the load on the machine that runs it.",
            ) from None
        except (FleetmemError, OSError, sqlite3.DatabaseError) as error:
            self.in_doubt.set()
            why_missing = self.fault if isinstance(error, NotFetched) else None
            fault = faults.explained(why_missing or error)
            raise FleetmemError(fault.cause, fault.remedy) from None
