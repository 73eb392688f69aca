"""Writes the proposals that a person approves, as a cycle of their own, which can be undone."""

from dataclasses import replace

from fleetmem.aggregator.dream import check_proposals, guard_proposals, journal, review, status
from fleetmem.aggregator.dream.apply import VerdictApplier
from fleetmem.aggregator.dream.planning import Plan, Verdict
from fleetmem.aggregator.service import Aggregator
from fleetmem.core import times
from fleetmem.core.errors import FleetmemError

# These add to an item that is there. They are in no cycle, so no undo takes them away.
_AMENDMENTS = {
    guard_proposals.KIND: guard_proposals.approve,
    check_proposals.KIND: check_proposals.approve,
}


def approve(aggregator: Aggregator, plans: dict[int, Plan]) -> list[str]:
    """Returns what became of each."""
    if flagged := [number for number, plan in plans.items() if plan.flag]:
        raise FleetmemError(
            f"Proposal {flagged[0]} is only a flag: the item is for you to change.",
            f"Edit the item yourself, then run `fleetmem review reject {flagged[0]}`.",
        )
    aggregator.vault.require()
    amended = []
    for held, plan in plans.items():
        if plan.kind in _AMENDMENTS:
            amended.append(_AMENDMENTS[plan.kind](aggregator, plan))
            review.drop(aggregator.store, held)
    plans = {held: plan for held, plan in plans.items() if plan.kind not in _AMENDMENTS}
    if not plans:
        return amended
    number = status.begin(aggregator.store, aggregator.vault, status.APPROVAL)
    journal.append(aggregator, [f"- Approved in review: {journal.now()}"], f"Dream Cycle #{number}")
    settings = aggregator.settings.dream.model_copy(update={"review": False})
    applier = VerdictApplier(aggregator, settings, number)
    for held, plan in plans.items():
        applier.apply(plan.session, f"proposal {held}", Verdict([replace(plan, doubt="")]))
        review.drop(aggregator.store, held)
    query = "UPDATE dream_cycles SET finished_at = ? WHERE number = ?"
    aggregator.store.execute(query, times.now(), number)
    return amended + applier.tally.lines
