"""Starts the nightly cycle. Whether it is due is worked out afresh each minute, from the store."""

from __future__ import annotations

from datetime import UTC, datetime

from apscheduler.schedulers.base import BaseScheduler

from fleetmem.aggregator.dream import cycle, schedule
from fleetmem.aggregator.service import Aggregator


def add_jobs(scheduler: BaseScheduler, aggregator: Aggregator) -> None:
    scheduler.add_job(
        lambda: run_if_due(aggregator, datetime.now(UTC)),
        "cron",
        minute="*",
        next_run_time=datetime.now(UTC),
        name="nightly cycle",
    )


def run_if_due(aggregator: Aggregator, now: datetime) -> None:
    settings, store = aggregator.settings.dream, aggregator.store
    last = schedule.baseline(settings, now, schedule.load(store))
    schedule.save(store, last)
    if not schedule.is_due(settings, now, last) or cycle.is_running():
        return
    if not schedule.is_hopeless(last):
        schedule.save(store, last._replace(tries=last.tries + 1))
        cycle.run(aggregator, settings, is_scheduled=True)
    if not aggregator.stopping.is_set():
        schedule.save(store, schedule.after_run(settings, now))
