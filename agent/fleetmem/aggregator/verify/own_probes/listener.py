"""Whether the aggregator is running. `verify` also works while it is not."""

from __future__ import annotations

from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.verify import watch
from fleetmem.core import control
from fleetmem.host.checks.result import Result, ok, warn

NAME = "listener"


def observe(aggregator: Aggregator, thorough: bool) -> bool:
    return watch.of(aggregator).is_serving


def judge(seen: bool, now: float) -> Result:
    if seen:
        return ok(NAME, "The aggregator accepts syncs.")
    return warn(
        NAME,
        "The aggregator is not running, so sessions wait on their hosts.",
        "It runs.",
        control.how_to_start(),
    )
