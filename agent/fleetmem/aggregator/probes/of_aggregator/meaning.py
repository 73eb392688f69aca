"""Whether search by meaning has its model, and keeps up. It only warns: words still find."""

import sqlite3
from typing import NamedTuple

from fleetmem.aggregator import faults
from fleetmem.aggregator.service import Aggregator
from fleetmem.core.errors import FleetmemError
from fleetmem.core.probe_result import Result, ok, warn

NAME = "meaning"
_TRY_SECONDS = 5
_STUCK_SECONDS = 1800


class Found(NamedTuple):
    fault: FleetmemError | None
    waiting: int
    progressed_at: float


def observe(aggregator: Aggregator, thorough: bool) -> Found | None:
    """The regular runs leave the model out of memory, and go by what the worker last met."""
    index = aggregator.meaning
    if not index.settings.enabled:
        return None
    try:
        if thorough or index.is_fetching:
            index.try_model(_TRY_SECONDS)
        return Found(index.fault, len(index.backlog().waiting), index.progressed_at)
    except (FleetmemError, OSError, sqlite3.DatabaseError) as error:
        return Found(faults.explained(error), 0, index.progressed_at)


def judge(observed: Found | None, now: float) -> Result:
    if observed is None:
        return ok(NAME, "Search by meaning is turned off.")
    expected = "Every item and session can be found by meaning."
    if observed.fault:
        remedy = observed.fault.remedy or "Restart the aggregator."
        return warn(NAME, observed.fault.cause, expected, remedy)
    if not observed.waiting:
        return ok(NAME, "Every note is embedded.")
    waiting = f"{observed.waiting:,} note(s) wait to be embedded"
    if now - observed.progressed_at < _STUCK_SECONDS:
        return ok(NAME, f"{waiting}.")
    return warn(
        NAME,
        f"{waiting}, and none has been for {(now - observed.progressed_at) / 60:.0f} minutes.",
        expected,
        "Look at the load on the aggregator's machine, and restart the aggregator.",
    )
