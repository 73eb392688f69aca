"""Whether hooks really run: an agent's own store says when it was last prompted."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from typing import Any

from fleetmem.core.durations import DAY, MINUTE, spoken
from fleetmem.core.home import host_path
from fleetmem.core.probe_result import FAIL, WARN, Result, ok
from fleetmem.core.untrusted_json import UntrustedJson
from fleetmem.host.checks.contract import Context
from fleetmem.host.checks.observe import Observation
from fleetmem.host.recall import health

_SLACK_SECONDS = 2 * MINUTE
_EXPECTED = "A hook runs, without an error, whenever its agent is used."


def observe(observation: Observation) -> dict[str, Any]:
    installed = host_path("integrations.json")
    observation.watch(installed, host_path("hooks"))
    fired = [
        {
            "agent": agent,
            "at": record["fired_at"],
            "errors": [{"event": event, **error} for event, error in _errors(record)],
        }
        for agent, record in health.read().items()
    ]
    return {
        "wired_at": os.stat(installed).st_mtime if os.path.exists(installed) else None,
        "fired": fired,
    }


def judge(observed: UntrustedJson, context: Context) -> Iterator[Result]:
    fired = {record.text("agent", 40): record for record in observed.records("fired")}
    faults = [fault for agent in fired for fault in _failing(agent, fired[agent], context)]
    for agent in _hooked(context.report):
        fired_at = fired.get(agent, UntrustedJson(None)).time("at")
        faults += _silent(agent, fired_at, observed.time("wired_at"), context)
    if faults:
        worst = next((fault for fault in faults if fault.state == FAIL), faults[0])
        yield worst._replace(detail=" ".join(fault.detail for fault in faults))
        return
    ages = [f"{a} {spoken(context.now - (fired[a].time('at') or 0))} ago" for a in fired]
    yield ok("firing", f"Hooks last ran: {', '.join(ages)}." if ages else "No hook has run yet.")


def _errors(record: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    errors = record.get("errors")
    listed = errors.items() if isinstance(errors, dict) else ()
    return [(event, error) for event, error in listed if isinstance(error, dict)]


def _hooked(report: UntrustedJson) -> list[str]:
    """Not those wired for a workspace only, which are rightly silent elsewhere."""
    found = report.record("agents").records("found")
    wired = [agent for agent in found if agent.flag("installed") and agent.flag("hooks")]
    return [agent.text("agent", 40) for agent in wired if not agent.text("workspace")]


def _failing(agent: str, fired: UntrustedJson, context: Context) -> Iterator[Result]:
    """One failing event may be odd input, so it only warns. Several point to fleetmem."""
    errors = [e for e in fired.records("errors") if context.now - (e.time("at") or 0) < DAY]
    if errors:
        events = " and ".join(error.text("event", 40) for error in errors[:3])
        detail = f"The {events} hook of {agent} last failed: {errors[-1].text('message')}"
        remedy = f"{context.run('sync')}, and use {agent} again.{context.then()}"
        yield Result("firing", FAIL if len(errors) > 1 else WARN, detail, _EXPECTED, remedy)


def _silent(
    agent: str, fired_at: float | None, wired_at: float | None, context: Context
) -> Iterator[Result]:
    """A session that was open before the install has no hooks, so a day must pass to fail."""
    stores = context.report.record("sessions").records("stores")
    prompts = [store.time("prompted_at") or 0 for store in stores if store.text("agent") == agent]
    prompted_at = max(prompts, default=0)
    silence = prompted_at - max(fired_at or 0, wired_at or 0)
    if silence > _SLACK_SECONDS and prompted_at <= context.now:
        last = f"last ran {spoken(context.now - fired_at)} ago" if fired_at else "have never run"
        detail = f"{agent} was used {spoken(context.now - prompted_at)} ago, but its hooks {last}."
        remedy = (
            f"{context.run(shlex.join(['install', '--agent', agent]))}, take the steps that it "
            f"prints, restart {agent} and give it a prompt.{context.then()}"
        )
        yield Result("firing", FAIL if silence > DAY else WARN, detail, _EXPECTED, remedy)
