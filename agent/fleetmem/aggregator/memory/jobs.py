"""Watches the memory notes. Polling works on every file system, network shares included."""

from __future__ import annotations

import time

from apscheduler.schedulers.base import BaseScheduler

from fleetmem.aggregator.logs import log
from fleetmem.aggregator.memory import intake, tending
from fleetmem.aggregator.memory.nudges import Nudges
from fleetmem.aggregator.service import Aggregator
from fleetmem.core.faults import explain_fault

_EVERY_SECONDS = 0.5
_REST_PER_WORK = 20  # a very large vault is looked at less often
_AFTER_A_BUG_SECONDS = 60


def add_jobs(scheduler: BaseScheduler, aggregator: Aggregator) -> None:
    scheduler.add_job(watch, args=(aggregator,))


def watch(aggregator: Aggregator) -> None:
    nudges, rest = Nudges(aggregator), 0.0
    while not aggregator.stopping.wait(rest):
        began = time.thread_time()
        try:
            if tending.tend(aggregator):
                intake.settle(aggregator)
            nudges.send()
        except Exception as error:
            if explain_fault(error) is None:  # faults of the vault or disk are for `verify`
                log.error("Watching memory met a bug", exc_info=error)
                aggregator.stopping.wait(_AFTER_A_BUG_SECONDS)
        rest = min(max(_EVERY_SECONDS, (time.thread_time() - began) * _REST_PER_WORK), 2)
