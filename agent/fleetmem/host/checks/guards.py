"""Whether each guard can stop a command here. One that a person typed may be invalid."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from fleetmem.core.plurals import counted
from fleetmem.core.probe_result import Result, ok, warn
from fleetmem.core.untrusted_json import UntrustedJson
from fleetmem.host.checks.contract import Context
from fleetmem.host.checks.observe import Observation

_NAMED = 3


def observe(observation: Observation) -> dict[str, Any]:
    from fleetmem.host.memory import guards

    observation.watch(guards.path())
    stored = guards.load()
    if not stored:
        return {"valid": 0}
    from fleetmem.core.guards.stopping import fault_of

    judged = [(guard, fault_of(guard)) for guard in stored]
    # By its line, since a typed lesson shows no id, and `forget` could not reach its words here.
    faults = [f"The guard at line {g.line} of {g.path} {fault}." for g, fault in judged if fault]
    return {"valid": len(stored) - len(faults), "invalid": len(faults), "faults": faults[:_NAMED]}


def judge(observed: UntrustedJson, context: Context) -> Iterator[Result]:
    if invalid := observed.count("invalid"):
        detail = f"{counted(invalid, 'guard')} cannot stop anything. "
        remedy = (
            "Correct it in the note. Indent each pattern under its lesson, as in "
            "- guard: `zfs destroy *`, with at most one - machine: nas."
        )
        remedy += context.then("sync")
        yield warn("guards", detail + " ".join(observed.texts("faults")), "All are valid.", remedy)
    elif valid := observed.count("valid"):
        yield ok("guards", f"{counted(valid, 'guard')} in force.{_passed_by(context.report)}")


def _passed_by(report: UntrustedJson) -> str:
    """The check of the hooks tells of an agent whose hooks are gone or not trusted."""
    found = report.record("agents").records("found")
    names = {a.text("agent", 40) for a in found if not (a.flag("installed") and a.flag("guards"))}
    names -= {a.text("agent", 40) for a in found if a.flag("installed") and a.flag("guards")}
    return f" Not wired for guards: {', '.join(sorted(names))}." if names else ""
