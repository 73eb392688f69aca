"""Judges a whole report, with the same result on the host and on the aggregator."""

from __future__ import annotations

from fleetmem.core.durations import DAY, HOUR, MINUTE
from fleetmem.core.probe_result import Result, fail, skipped
from fleetmem.core.untrusted_json import UntrustedJson
from fleetmem.host import checks
from fleetmem.host.checks.contract import Context


def judge(context: Context) -> list[Result]:
    """A check that the report lacks is passed over: the host's version may be older."""
    results: list[Result] = []
    is_locked_out = bool(context.report.record("access").record("own"))
    for name in checks.CHECKS:
        observed = context.report.record(name)
        if is_locked_out and (observed.text("error") or name == "replica"):
            results.append(skipped(name, "It needs the files that `access` names."))
        elif observed.text("error"):
            remedy = _remedy_for(observed.text("remedy"), context)
            results.append(fail(name, observed.text("error"), "The check can run.", remedy))
        elif observed or name == "extras":
            results += checks.load(name).judge(observed, context)
    return results


def _remedy_for(advice: str, context: Context) -> str:
    """An error's own advice names no host."""
    if not advice:
        return f"Upgrade fleetmem, or report the bug.{context.then()}"
    return context.quoted(advice) + context.then() * ("`fleetmem " not in advice)


def patience_for(report: UntrustedJson, planned: float | None = None) -> float:
    """How long a host may go without a sync: two missed ones, or a day if none is scheduled."""
    triggers = report.record("triggers")
    interval = planned or (triggers.text("kind") and min(triggers.count("interval"), DAY))
    return interval + min(2 * interval, HOUR) + MINUTE if interval else DAY
