"""Writes the notes that no sync is waiting for: after a crash, a cut connection or a remount."""

from __future__ import annotations

from datetime import UTC, datetime

from apscheduler.schedulers.base import BaseScheduler

from fleetmem.aggregator.service import Aggregator

_EVERY_SECONDS = 10


def add_jobs(scheduler: BaseScheduler, aggregator: Aggregator) -> None:
    scheduler.add_job(
        catch_up, "interval", (aggregator,), seconds=_EVERY_SECONDS, next_run_time=datetime.now(UTC)
    )


def catch_up(aggregator: Aggregator) -> None:
    aggregator.stale.release_abandoned()
    aggregator.catch_up()
