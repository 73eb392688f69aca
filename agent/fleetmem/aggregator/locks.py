"""The aggregator's locks: one for the process, and those that its threads share."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from fleetmem.core import control, files
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import aggregator_path
from fleetmem.core.mounts import require_local_disk

LOCK_NAME = "lock"

_Value = TypeVar("_Value")


class Busy(FleetmemError):
    """Another process holds the aggregator's lock."""


class WrongLockOrder(RuntimeError):
    """A bug: two threads that did this in opposite orders would wait for each other for ever."""


class OrderedLock:
    """A re-entrant lock that a thread may not take while it holds a later one."""

    def __init__(self, name: str, later: dict[str, threading.RLock]) -> None:
        self._name, self._later = name, later
        self.lock = threading.RLock()

    def check_order(self) -> None:
        for name, lock in self._later.items():
            if lock._is_owned():  # type: ignore[attr-defined]
                raise WrongLockOrder(f"The {self._name} lock was taken inside the {name} lock.")

    def __enter__(self) -> None:
        self.check_order()
        self.lock.acquire()

    def __exit__(self, *_: object) -> None:
        self.lock.release()


class Locks:
    """A thread takes them in this order: health, alerts, own_changes, publishing, index, store.

    The store's comes last, so it needs no check, and every query stays cheap.
    """

    def __init__(self, store_lock: threading.RLock) -> None:
        self._later = {"store": store_lock}
        self.index = self._before_the_rest("index")
        self.publishing = self._before_the_rest("publishing")
        self.own_changes = self._before_the_rest("own_changes")
        self.alerts = self._before_the_rest("alerts")
        self.health = self._before_the_rest("health")
        self.dreaming = threading.Lock()  # nobody waits for it, so it has no place in the order

    def _before_the_rest(self, name: str) -> OrderedLock:
        ordered = OrderedLock(name, dict(self._later))
        self._later[name] = ordered.lock
        return ordered


class lazy(Generic[_Value]):
    """As `cached_property`, which in Python 3.11 has a lock of its own, outside our order."""

    def __init__(self, compute: Callable[[Any], _Value]) -> None:
        self._compute = compute

    def __get__(self, instance: object, _: type) -> _Value:
        value: _Value = vars(instance).setdefault(self._compute.__name__, self._compute(instance))
        return value


@contextmanager
def sole_process() -> Iterator[None]:
    require_local_disk(aggregator_path())
    lock = files.Lock(aggregator_path(LOCK_NAME))
    if not lock.acquire(wait=False):
        cause = f"An aggregator is already running in {aggregator_path()}."
        raise Busy(cause, control.how_to_stop())
    try:
        yield
    finally:
        lock.release()
