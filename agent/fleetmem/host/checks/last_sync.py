"""Judges how long ago a sync finished. The aggregator goes by its own record, not the host's."""

from __future__ import annotations

from fleetmem.core.durations import spoken
from fleetmem.core.probe_result import Result, fail, ok, warn
from fleetmem.host.checks.contract import Context


def judge(age: float | None, context: Context) -> Result:
    """`age` is None if none has ever finished."""
    attempt = context.report.record("last_sync")
    error, advice = attempt.text("error"), attempt.text("remedy")
    failed = f" The last attempt failed: {error.removesuffix(advice).strip()}" if error else ""
    remedy = f"{context.run('sync')}."
    if error and context.report.record("access").record("own"):
        remedy = "Do what `access` says, which ends with a sync."
    elif error and advice:
        remedy = advice + context.then("sync")
    if age is None:
        return fail("sync", f"No sync has ever finished.{failed}", "It syncs.", remedy)
    detail = f"The last sync finished {spoken(age)} ago.{failed}"
    if age > context.patience:
        return fail("sync", detail, f"One at least every {spoken(context.patience)}.", remedy)
    return warn("sync", detail, "Each sync finishes.", remedy) if error else ok("sync", detail)
