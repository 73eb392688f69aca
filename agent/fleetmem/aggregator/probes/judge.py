"""Turns a run's observations into each host's state and redacted results."""

import sqlite3
from collections.abc import Mapping
from itertools import count
from typing import Any, NamedTuple

from fleetmem.aggregator import faults
from fleetmem.aggregator.health.fact_checks import Check
from fleetmem.aggregator.health.model import Finding, HostState
from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.probes import checked_facts, custom, host_facts, of_host
from fleetmem.aggregator.probes.observe import Observations
from fleetmem.aggregator.probes.of_host import reachable, sync
from fleetmem.aggregator.probes.of_host.contract import Facts
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.settings.probes import ExtraProbe
from fleetmem.core import times
from fleetmem.core.durations import DAY
from fleetmem.core.probe_result import FAIL, OK, SKIPPED, Result, fail
from fleetmem.core.redaction import Redactor
from fleetmem.core.untrusted_json import UntrustedJson, one_line
from fleetmem.host.checks import judge
from fleetmem.host.checks.contract import Context

_IDLE_AFTER_SECONDS = 3 * DAY

_MAX_TEXT_CHARS = 1000


class Verdict(NamedTuple):
    state: HostState
    results: list[Result]


def judge_host(
    facts: Facts, from_here: Mapping[ExtraProbe, dict[str, Any]], grace: float, now: float
) -> Verdict:
    """Pure. `from_here` has what the aggregator saw for the host's inventory probes."""
    context, is_asleep = context_for(facts, grace, now), _is_asleep(facts, now)
    results = [r for probe in of_host.PROBES if (r := probe.judge(facts, context, now))]
    results += judge.judge(context)
    for probe, observed in from_here.items():
        judged = context.ending_in_doctor(custom.judge(probe, observed, now, facts.host))
        is_excused = judged.state != OK and (is_asleep or reachable.is_away(facts))
        results.append(custom.while_away(probe) if is_excused else judged)
    return Verdict(_state(facts, results, is_asleep, now), results)


def context_for(facts: Facts, grace: float, now: float) -> Context:
    report, at = facts.report or (UntrustedJson(None), now)
    patience = _usual_patience(facts)
    return Context(
        report=report,
        where=f"on {facts.host.name}",
        now=report.number("clock") or at,
        patience=max(grace, patience) if _is_excused(facts, now) else patience,
        probes=custom.for_host(facts.host),
    )


def _state(facts: Facts, results: list[Result], is_asleep: bool, now: float) -> HostState:
    failing = [result.name for result in results if result.state == FAIL]
    if facts.contact.reported_at is None:
        return HostState.NEVER_SEEN
    if failing:
        return HostState.LATE if failing == [sync.NAME] else HostState.FAILING
    if is_asleep:
        return HostState.ASLEEP
    is_idle = facts.last_session is None or now - facts.last_session > _IDLE_AFTER_SECONDS
    return HostState.IDLE if is_idle else HostState.OK


def _usual_patience(facts: Facts) -> float:
    report = facts.report.observed if facts.report else UntrustedJson(None)
    return judge.patience_for(report, facts.host.policy.sync_interval)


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


def aggregator_finding(results: list[Result], redactor: Redactor) -> Finding:
    is_failing = any(result.state == FAIL for result in results)
    return Finding(
        None, HostState.FAILING if is_failing else HostState.OK, _cleaned(results, redactor)
    )


def host_finding(
    aggregator: Aggregator,
    host: Host,
    observed: Observations | None,
    checks: list[Check],
    redactor: Redactor,
    now: float,
) -> Finding:
    """With nothing `observed`, it goes by the host's last report alone."""
    grace, has_vault = (
        aggregator.settings.verify.asleep_grace,
        aggregator.health.has_vault,
    )
    try:
        answer = observed.answer_of(host) if observed else None
        facts = host_facts.facts_of(aggregator, host, answer, has_vault)
        state, results = judge_host(facts, observed.extras_of(host) if observed else {}, grace, now)
        is_asleep, context = state is HostState.ASLEEP, context_for(facts, grace, now)
        results += checked_facts.of_host(checks, host, is_asleep, context)
    except sqlite3.Error:
        raise
    except Exception as error:  # even a bug costs only this host
        fault = faults.explained(error, "The probe")
        state = HostState.FAILING
        results = [fail("probes", fault.cause, "The probes can run.", fault.remedy)]
    return Finding(host, state, _cleaned(results, redactor))


def _cleaned(results: list[Result], redactor: Redactor) -> list[Result]:
    """One line each, without secrets, and under names that differ."""
    by_name: dict[str, Result] = {}
    for result in results:
        names = (f"{result.name} ({number})" if number > 1 else result.name for number in count(1))
        name = next(name for name in names if name not in by_name)
        by_name[name] = result._replace(
            name=name,
            detail=one_line(redactor.redact(result.detail), _MAX_TEXT_CHARS),
            remedy=one_line(redactor.redact(result.remedy), _MAX_TEXT_CHARS),
        )
    return list(by_name.values())
