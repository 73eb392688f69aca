"""How old the last backup is."""

from __future__ import annotations

from typing import NamedTuple

from fleetmem.aggregator.backup import history
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.verify import watch
from fleetmem.core import times
from fleetmem.core.durations import HOUR, spoken
from fleetmem.host.checks.result import Result, fail, ok

NAME = "backup"
_PATIENCE_SECONDS = 36 * HOUR


class Found(NamedTuple):
    made_at: str | None
    watched_since: float


def observe(aggregator: Aggregator, thorough: bool) -> Found:
    return Found(history.last(), watch.of(aggregator).lasting.since)


def judge(seen: Found, now: float) -> Result:
    age = now - (times.to_seconds(seen.made_at) if seen.made_at else seen.watched_since)
    detail = f"The last one is {spoken(age)} old." if seen.made_at else "None has been made yet."
    if age > _PATIENCE_SECONDS:
        expected = f"One at least every {spoken(_PATIENCE_SECONDS)}."
        return fail(NAME, detail, expected, "Run `fleetmem backup`; it names the cause.")
    return ok(NAME, detail)
