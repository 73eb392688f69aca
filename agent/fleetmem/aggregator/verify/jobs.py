"""Runs the probes every few minutes, and sooner for a host whose sync may have changed things."""

from __future__ import annotations

import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.base import BaseScheduler

from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.verify import run, watch

_FIRST_RUN_SECONDS = 5
_FOLLOW_UP_SECONDS = 10


def add_jobs(scheduler: BaseScheduler, aggregator: Aggregator) -> None:
    known = watch.of(aggregator)
    known.is_serving = True
    known.store_checked_at = time.time()  # the server has just done so
    interval = aggregator.settings.verify.interval
    first = datetime.now(UTC) + timedelta(seconds=min(_FIRST_RUN_SECONDS, interval))
    scheduler.add_job(probe_all, "interval", (aggregator,), seconds=interval, next_run_time=first)
    scheduler.add_job(follow_up, "interval", (aggregator,), seconds=_FOLLOW_UP_SECONDS)


def probe_all(aggregator: Aggregator) -> None:
    with suppress(run.Stopping):
        run.verify(aggregator, thorough=False)


def follow_up(aggregator: Aggregator) -> None:
    """For hosts that are new, and those that were unwell or asleep and have synced since."""
    if watch.of(aggregator).unrecorded:
        return
    due = aggregator.store.column(
        """SELECT id FROM hosts LEFT JOIN host_states ON host = id WHERE key IS NOT NULL
           AND (state IS NULL OR state NOT IN ('ok', 'idle') AND reported_at >= checked_at)"""
    )
    if due:
        with suppress(run.Stopping):
            run.verify(aggregator, only=[aggregator.hosts.by_id(host_id) for host_id in due])
