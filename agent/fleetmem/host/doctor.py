"""This host's own probes, run here and now."""

from __future__ import annotations

import time
from typing import Any

from fleetmem.core.errors import FleetmemError
from fleetmem.core.faults import explain_fault
from fleetmem.core.probe_result import Result, fail, ok
from fleetmem.core.untrusted_json import UntrustedJson
from fleetmem.host import enrolment, report
from fleetmem.host.checks import judge, last_sync
from fleetmem.host.checks.contract import Context
from fleetmem.host.connection import connect


def run_probes() -> list[Result]:
    said = report.current()
    return [*_with_aggregator(said), *judge_locally(said)]


def judge_locally(said: dict[str, Any]) -> list[Result]:
    observed = UntrustedJson(said)
    probes = report.inventory_probes(report.last_sync())
    context = Context(observed, "here", said["clock"], judge.patience_for(observed), probes)
    synced_at = observed.record("last_sync").time("succeeded_at")
    age = None if synced_at is None else context.now - synced_at
    return [last_sync.judge(age, context), *judge.judge(context)]


def _with_aggregator(said: dict[str, Any]) -> list[Result]:
    """Over the very route that a sync takes, so that the two cannot disagree."""
    try:
        with connect(enrolment.load()) as connection:
            reply, _ = connection.ask("examine", report={**said, "clock": time.time()})
    except (FleetmemError, OSError) as fault:
        error = explain_fault(fault) or FleetmemError(str(fault))
        expected = "The aggregator answers with its pinned key, and admits this host's."
        return [fail("connection", error.cause, expected, error.remedy)]
    name = UntrustedJson(connection.welcome).text("name")
    theirs = [
        Result(
            p.text("name"), p.text("state"), p.text("detail"), p.text("expected"), p.text("remedy")
        )
        for p in UntrustedJson(reply).records("probes")
    ]
    return [ok("connection", f"The aggregator knows this host as {name}."), *theirs]
