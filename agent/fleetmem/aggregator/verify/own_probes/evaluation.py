"""What the scorecard of `eval` says. It only warns: a regression sends an alert of its own."""

from __future__ import annotations

from typing import NamedTuple

from fleetmem.aggregator.evaluation import status
from fleetmem.aggregator.service import Aggregator
from fleetmem.core.errors import FleetmemError
from fleetmem.core.evaluation.scorecard import Row
from fleetmem.host.checks.result import Result, ok, skipped, warn

NAME = "eval"


class Found(NamedTuple):
    problem: FleetmemError | None
    rows: list[Row]


def observe(aggregator: Aggregator, thorough: bool) -> Found | None:
    if not aggregator.vault.is_available():
        return None
    return Found(status.problem(aggregator), status.rows(aggregator))


def judge(seen: Found | None, now: float) -> Result:
    if seen is None:
        return skipped(NAME, "The vault is not there.")
    if seen.problem:
        return warn(NAME, seen.problem.cause, "Every probe of memory passes.", seen.problem.remedy)
    if not seen.rows:
        return ok(NAME, "No score has been saved yet.")
    return ok(NAME, f"{seen.rows[-1].passed} of {seen.rows[-1].total} passed at the last save.")
