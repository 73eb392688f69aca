"""Watches the memory notes. Polling works on every file system, network shares included."""

from __future__ import annotations

import time

from apscheduler.schedulers.base import BaseScheduler

from fleetmem.aggregator.logs import log
from fleetmem.aggregator.memory import intake, tending
from fleetmem.aggregator.memory.nudges import Nudges
from fleetmem.aggregator.service import Aggregator
from fleetmem.core.faults import explain_fault

_TELL_EVERY_SECONDS = 0.5  # an agent's write is news without a look
_LOOK_EVERY_SECONDS, _LOOK_AT_LEAST_EVERY_SECONDS = 1, 2
_REST_PER_WORK = 20  # a very large vault is looked at less often
_AFTER_A_BUG_SECONDS = 60


def add_jobs(scheduler: BaseScheduler, aggregator: Aggregator) -> None:
    scheduler.add_job(watch, args=(aggregator,))


def watch(aggregator: Aggregator) -> None:
    nudges, next_look = Nudges(aggregator), 0.0
    while not aggregator.stopping.is_set():
        try:
            if time.monotonic() >= next_look:
                rest = _look(aggregator)
                next_look = time.monotonic() + rest
            nudges.send()
        except Exception as error:
            if explain_fault(error) is None:  # faults of the vault or disk are for `verify`
                log.error("Watching memory met a bug", exc_info=error)
                aggregator.stopping.wait(_AFTER_A_BUG_SECONDS)
        aggregator.stopping.wait(_TELL_EVERY_SECONDS)


def _look(aggregator: Aggregator) -> float:
    """Returns the seconds until the next look."""
    began = time.thread_time()
    if tending.tend(aggregator):
        intake.settle(aggregator)
    rest = (time.thread_time() - began) * _REST_PER_WORK
    return min(max(_LOOK_EVERY_SECONDS, rest), _LOOK_AT_LEAST_EVERY_SECONDS)
