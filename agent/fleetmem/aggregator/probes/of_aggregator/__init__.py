"""Probes of the aggregator itself. To add one, write an `OwnProbe` module and list it here."""

from typing import Any, Protocol

from fleetmem.aggregator.probes.of_aggregator import (
    backup,
    conflicts,
    delivery,
    disk,
    evaluation,
    listener,
    meaning,
    memory,
    mounts,
    nightly,
    notes,
    store,
    vault,
)
from fleetmem.aggregator.service import Aggregator
from fleetmem.core.probe_result import Result


class OwnProbe(Protocol):
    NAME: str

    def observe(self, aggregator: Aggregator, thorough: bool) -> Any:
        """Runs in a thread, under the run's deadline, unless `UNDER_LOCK`. It repairs nothing.

        Unless `thorough`, it may give an earlier answer that was costly. If it raises, the probe
        fails with that cause and remedy.
        """

    def judge(self, observed: Any, now: float) -> Result:
        """Pure: it reads no clock, file or database."""


PROBES: tuple[OwnProbe, ...] = (
    *(listener, vault, mounts, notes, store, disk, conflicts, memory, meaning),
    *(nightly, backup, evaluation, delivery),
)
# These only query the store. They run under its lock, which a large sync makes slow to get.
UNDER_LOCK: tuple[OwnProbe, ...] = (notes, nightly, memory)
# These read all of the store or the vault, or load a model, so they may miss the deadline.
SLOW: tuple[OwnProbe, ...] = (store, conflicts, meaning)
