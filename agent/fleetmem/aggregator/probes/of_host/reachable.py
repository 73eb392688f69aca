"""Whether the host answered, with its pinned key, when it was dialled."""

from fleetmem.aggregator.hosts import dial
from fleetmem.aggregator.probes.of_host.contract import Facts
from fleetmem.core.probe_result import Result, fail, ok, skipped
from fleetmem.host.checks.contract import Context

NAME = "reachable"


def judge(facts: Facts, context: Context, now: float) -> Result | None:
    address, fault = facts.host.policy.address, facts.dial_fault
    if not address:
        return None
    if fault is None:
        return ok(NAME, f"It answers at {address} with its pinned key.")
    if is_away(facts):
        return skipped(NAME, f"It is away from {address}, as it often is.")
    is_mended_there = isinstance(fault, dial.Unreachable | dial.Hung)
    remedy = fault.remedy + context.then() * is_mended_there
    return fail(NAME, fault.cause, f"It answers at {address} with its pinned key.", remedy)


def is_away(facts: Facts) -> bool:
    return facts.host.policy.often_asleep and isinstance(facts.dial_fault, dial.Unreachable)
