"""What `verify` says of the facts that carry a check. A failing one only warns."""

from fleetmem.aggregator.health.fact_checks import Check
from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.memory import item_records
from fleetmem.aggregator.service import Aggregator
from fleetmem.core.memory import fact_checks
from fleetmem.core.memory.fact_checks import FAILING, PASSED
from fleetmem.core.plurals import counted
from fleetmem.core.probe_result import Result, ok, skipped, warn
from fleetmem.core.untrusted_json import UntrustedJson
from fleetmem.host.checks.contract import Context

NAME = "facts"
_NAMED = 3


def take_results(aggregator: Aggregator, host: Host, report: UntrustedJson, at: str) -> None:
    if aggregator.fact_checks.record(host, report, at):
        item_records.announce(aggregator.store)


def of_host(checks: list[Check], host: Host, is_asleep: bool, context: Context) -> list[Result]:
    own = [check for check in checks if check.host and check.host.id == host.id]
    if not own:
        return []
    if is_asleep:
        return [skipped(NAME, "The host is asleep.")]
    failing = [check for check in own if check.state == FAILING]
    if not failing:
        passing = sum(check.state == PASSED for check in own)
        return [ok(NAME, f"{passing} of {counted(len(own), 'check')} passed, and none fails.")]
    detail = f"A fact's check fails here: {_some([f'{c.item_id} ({c.wanted})' for c in failing])}."
    remedy = f"Mend the machine, or correct the fact in {failing[0].path}."
    remedy += context.then("sync")
    return [warn(NAME, detail, "Facts about this machine hold.", remedy)]


def of_no_host(checks: list[Check]) -> list[Result]:
    faults = [f"{c.item_id} in {c.path} {_why_not(c)}" for c in checks if not c.host]
    if not faults:
        return []
    remedy = f"Correct the check, or its `machine:` line, in the note. {fact_checks.REMEDY}"
    return [warn(NAME, f"A check cannot be made: {_some(faults)}.", "A host makes each.", remedy)]


def _why_not(check: Check) -> str:
    if not fact_checks.is_valid(check.wanted):
        return "has one that is not understood"
    return f"is about {check.machine}, which is no host" if check.machine else "names no machine"


def _some(texts: list[str]) -> str:
    more = [f"and {len(texts) - _NAMED} more"] * (len(texts) > _NAMED)
    return "; ".join(texts[:_NAMED] + more)
