"""Whether the vault's notes keep up with the store."""

from __future__ import annotations

from typing import NamedTuple

from fleetmem.aggregator.service import Aggregator
from fleetmem.core.durations import MINUTE, spoken
from fleetmem.host.checks.result import Result, fail, ok

NAME = "notes"
_PATIENCE_SECONDS = 30 * MINUTE


class Found(NamedTuple):
    errors: list[str]
    waiting: int
    waiting_since: float | None


def observe(aggregator: Aggregator, thorough: bool) -> Found:
    return Found(aggregator.stale.errors(), *aggregator.stale.backlog())


def judge(seen: Found, now: float) -> Result:
    age = now - (seen.waiting_since or now)
    waiting = f"{seen.waiting:,} wait to be written, the oldest for {spoken(age)}."
    if seen.errors:
        detail = f"{len(seen.errors):,} cannot be written. {seen.errors[0]}"
        remedy = "Remove that cause; they are then written by themselves."
        return fail(NAME, detail, "Every note is written.", remedy)
    if age > _PATIENCE_SECONDS:
        expected = f"None waits longer than {spoken(_PATIENCE_SECONDS)}."
        return fail(NAME, waiting, expected, "Run `fleetmem rebuild`; it names the cause.")
    return ok(NAME, waiting if seen.waiting else "Every note is written.")
