"""What this host says about itself: sent with each sync, and given when it is dialled."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from fleetmem import __version__
from fleetmem.core import files, times
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import fleetmem_home, host_path
from fleetmem.host import settings
from fleetmem.host.checks import observe

if TYPE_CHECKING:
    from fleetmem.host.collector.collect import Problem

_PROBLEMS_LISTED = 20
_SEND_SECONDS = 5
_SHARED = ("attempted_at", "succeeded_at", "error", "remedy", "problem_count")
_RECALL_SETTINGS = (
    *("project", "recall", "inject_profile", "note_pointers"),
    *("start_budget_tokens", "prompt_budget_tokens"),
)


def last_sync() -> dict[str, Any]:
    """`attempted_at`, `succeeded_at`, `error` and its `remedy`, `problems` and `welcome`."""
    try:
        return files.read_record(host_path("last-sync.json"))
    except PermissionError:  # the report that says so must still be made
        return {}


def record_success(
    welcome: dict[str, Any], problems: list[Problem], began: float | None = None
) -> dict[str, Any]:
    """Returns the report that ends the sync. `began` is when its collection did."""
    # Each sync names the one before it, which shows when two machines share a key.
    line = {"before": last_sync().get("name"), "name": os.urandom(8).hex()}
    success = {"succeeded_at": times.now(), "error": None, "began": began, "name": line["name"]}
    sync = _record(problems, welcome=welcome, remedy=None, **success)
    observed = observe.observe_all(sync, inventory_probes(sync), afresh=False)
    return {**observed, **_basics(sync), "line": line}


def record_failure(error: Exception, problems: list[Problem]) -> None:
    """Also tells the aggregator, unless the failure is that it cannot be told."""
    from fleetmem.core.faults import explain_fault
    from fleetmem.host.connection import Refused, Unreachable

    fault = explain_fault(error) or FleetmemError(str(error))
    failure = {"error": str(fault), "remedy": fault.remedy}
    with suppress(OSError):  # the failure may be a full disk, and it is the one to show
        _record(problems, **failure)
    if not isinstance(error, (Refused, Unreachable)):
        _send(failure)


def send_after_change() -> None:
    """For a command that may have mended a fault, or made one. It collects nothing."""
    if last_sync().get("succeeded_at"):
        from fleetmem.host.triggers import schedule

        schedule.enter_installed_environment()
        _send({})


def _send(failure: dict[str, str]) -> None:
    """If the aggregator does not answer soon, the next sync tells it."""
    from fleetmem.host import enrolment
    from fleetmem.host.connection import connect

    with suppress(FleetmemError, OSError):
        aggregator, said = enrolment.load(), current()
        said["last_sync"].update(failure)
        with connect(aggregator, time.monotonic() + _SEND_SECONDS) as connection:
            connection.ask("examine", report={**said, "clock": time.time()})


def current(request: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Observes everything afresh. The aggregator's request names the inventory's `probes`.

    It also names the `checks` of facts, if there are any.
    """
    sync = last_sync()
    probes = _listed(request.get("probes")) if request else inventory_probes(sync)
    facts = of_facts(request.get("checks") if request else None)
    return {**observe.observe_all(sync, probes, afresh=True), **facts, **_basics(sync)}


def of_facts(checks: object) -> dict[str, Any]:
    """The part of a report that has the results of these checks."""
    if not checks:
        return {}
    from fleetmem.host.checks import facts

    return {"facts": facts.results(checks)}


def inventory_probes(sync: Mapping[str, Any]) -> Sequence[dict[str, Any]]:
    """As the aggregator last listed them."""
    return _listed((sync.get("welcome") or {}).get("probes"))


def _listed(probes: object) -> list[dict[str, Any]]:
    """Without the kinds that only a newer version knows."""
    given = [p for p in probes if isinstance(p, dict)] if isinstance(probes, list) else []
    return [probe for probe in given if {"unit", "port", "file"} & set(probe)]


def _basics(sync: Mapping[str, Any]) -> dict[str, Any]:
    program = os.path.join(fleetmem_home(), "bin", "fleetmem")
    return {
        "version": __version__,
        "program": program if os.path.exists(program) else "fleetmem",
        "folder": host_path(),
        "last_sync": {name: sync.get(name) for name in _SHARED},
        "recall": _recall_settings(),
        "clock": time.time(),
    }


def _recall_settings() -> dict[str, Any]:
    """So that the status page can show what an agent would be given here."""
    try:
        chosen = settings.load()
    except (FleetmemError, OSError):  # the check of the installation says why
        return {}
    return {name: getattr(chosen, name) for name in _RECALL_SETTINGS}


def _record(problems: list[Problem], **fields: object) -> dict[str, Any]:
    record = {
        **last_sync(),
        **fields,
        "attempted_at": times.now(),
        "problem_count": sum(problem.times for problem in problems),
        "problems": [problem._asdict() for problem in problems[:_PROBLEMS_LISTED]],
    }
    files.write_record(host_path("last-sync.json"), record, durable=False)
    return record
