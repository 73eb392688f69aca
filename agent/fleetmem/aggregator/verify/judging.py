"""Judges one host from its facts. Everything here is pure."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from fleetmem.aggregator.verify import host_probes, inventory_probes
from fleetmem.aggregator.verify.host_probes import reachable, sync
from fleetmem.aggregator.verify.host_probes.contract import Facts
from fleetmem.aggregator.verify.model import HostState
from fleetmem.aggregator.verify.settings import ExtraProbe
from fleetmem.core import times
from fleetmem.core.durations import DAY
from fleetmem.host.checks import judging
from fleetmem.host.checks.contract import Context
from fleetmem.host.checks.result import FAIL, OK, SKIPPED, Result
from fleetmem.host.checks.seen import Seen

_IDLE_AFTER_SECONDS = 3 * DAY


class Verdict(NamedTuple):
    state: HostState
    results: list[Result]


def judge(
    facts: Facts, from_here: Mapping[ExtraProbe, dict[str, Any]], grace: float, now: float
) -> Verdict:
    """`from_here` has what the aggregator saw for the host's inventory probes."""
    context, is_asleep = context_for(facts, grace, now), _is_asleep(facts, now)
    results = [r for probe in host_probes.PROBES if (r := probe.judge(facts, context, now))]
    results += judging.judge(context)
    for probe, seen in from_here.items():
        judged = inventory_probes.judge(probe, seen, now, facts.host)
        is_excused = judged.state != OK and (is_asleep or reachable.is_away(facts))
        results.append(inventory_probes.while_away(probe) if is_excused else judged)
    return Verdict(_state(facts, results, is_asleep, now), results)


def context_for(facts: Facts, grace: float, now: float) -> Context:
    report, at = facts.report or (Seen(None), now)
    patience = _usual_patience(facts)
    return Context(
        report=report,
        where=f"on {facts.host.name}",
        now=report.number("clock") or at,
        patience=max(grace, patience) if _is_excused(facts, now) else patience,
        probes=inventory_probes.for_host(facts.host),
    )


def _state(facts: Facts, results: list[Result], is_asleep: bool, now: float) -> HostState:
    faults = [result.name for result in results if result.state == FAIL]
    if facts.contact.reported_at is None:
        return HostState.NEVER_SEEN
    if faults:
        return HostState.LATE if faults == [sync.NAME] else HostState.FAILING
    if is_asleep:
        return HostState.ASLEEP
    is_idle = facts.last_session is None or now - facts.last_session > _IDLE_AFTER_SECONDS
    return HostState.IDLE if is_idle else HostState.OK


def _usual_patience(facts: Facts) -> float:
    report = facts.report.seen if facts.report else Seen(None)
    return judging.patience_for(report, facts.host.policy.sync_interval)


def _is_asleep(facts: Facts, now: float) -> bool:
    """Not a host that roams: that cannot be dialled either, but goes on syncing."""
    if not facts.host.policy.often_asleep:
        return False
    synced_at = _synced_at(facts)
    is_quiet = now - synced_at > _usual_patience(facts)
    if not facts.host.policy.address:
        return is_quiet
    return reachable.is_away(facts) and (is_quiet or synced_at <= _since(facts, SKIPPED, now))


def _is_excused(facts: Facts, now: float) -> bool:
    """Whether sleep explains a gap between syncs: the host is away, or has only just woken."""
    if not facts.host.policy.often_asleep:
        return False
    if not facts.host.policy.address:
        return True
    patience, last = _usual_patience(facts), facts.previous.get(sync.NAME)
    if facts.dial_fault is None:
        return now - _since(facts, OK, now) <= patience
    # One that was already late while awake does not recover by going to sleep.
    answered_at = facts.report.at if facts.report else 0
    return not (last and last.state == FAIL and answered_at - _synced_at(facts) > patience)


def _synced_at(facts: Facts) -> float:
    return times.to_seconds(facts.contact.reported_at) if facts.contact.reported_at else 0


def _since(facts: Facts, state: str, now: float) -> float:
    """Since when dialling the host has ended as it did in this run."""
    last = facts.previous.get(reachable.NAME)
    return times.to_seconds(last.since) if last and last.state == state else now
