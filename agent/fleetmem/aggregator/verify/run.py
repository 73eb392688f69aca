"""One run of the probes: observe, judge, store, alert."""

from __future__ import annotations

import sqlite3
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.verify import alerts, gathering, judging, recording, reports, watch
from fleetmem.aggregator.verify.model import Finding, HostState
from fleetmem.aggregator.verify.observing import Observations, explained
from fleetmem.aggregator.verify.own_probes import store, vault
from fleetmem.core import times
from fleetmem.core.errors import FleetmemError
from fleetmem.core.redaction import Redactor
from fleetmem.host.checks.result import FAIL, OK, Result, fail
from fleetmem.host.checks.seen import one_line

_MAX_TEXT_CHARS = 1000


@dataclass(frozen=True)
class Run:
    findings: list[Finding]

    @property
    def ok(self) -> bool:
        return all(finding.state.is_well for finding in self.findings)

    @property
    def probes(self) -> list[dict[str, Any]]:
        return [{"host": f.name, **r._asdict()} for f in self.findings for r in f.results]


def verify(aggregator: Aggregator, thorough: bool = True, only: list[Host] | None = None) -> Run:
    """Hold no lock. With `only`, just those hosts are probed, and not the aggregator itself."""
    hosts = aggregator.hosts.enrolled() if only is None else only
    observed = Observations(aggregator, hosts, of_aggregator=only is None, thorough=thorough)
    if aggregator.stopping.is_set():
        raise FleetmemError("The aggregator stopped before the probes had finished.")
    known, now = watch.of(aggregator), time.time()
    own = observed.own_results(now)
    with known.lock:
        findings: list[Finding] = []
        try:
            with _store_in_time(aggregator):
                findings = _judge(aggregator, hosts, observed, own, now)
                news = [f for f in findings if known.judged_from.get(f.id, 0) <= observed.began]
                _record(aggregator, news, observed, now, is_regular=only is None)
            known.unrecorded = None
        except (sqlite3.Error, FleetmemError) as error:
            known.unrecorded = fault = known.store_fault or explained(error)
            own = [result for result in own if result.name != store.NAME]
            own.append(fail(store.NAME, fault.cause, store.EXPECTED, fault.remedy))
            findings = [_of_aggregator(own), *(f for f in findings if f.host)]
            news = findings if only is None else []
        known.judged_from |= {finding.id: observed.began for finding in news}
        alerts.note(aggregator, news, now)
    alerts.deliver(aggregator)
    return Run(findings)


@contextmanager
def _store_in_time(aggregator: Aggregator) -> Iterator[None]:
    """A write to a vault that hangs keeps the lock for ever, and that must still be reported."""
    seconds = aggregator.settings.verify.deadline
    if not aggregator.store.lock.acquire(timeout=seconds):
        raise FleetmemError(
            f"The store stayed busy for {seconds:g} s.",
            "If this lasts, look for a disk or a network share that hangs.",
        )
    try:
        yield
    finally:
        aggregator.store.lock.release()


def _judge(
    aggregator: Aggregator, hosts: list[Host], observed: Observations, own: list[Result], now: float
) -> list[Finding]:
    grace, redactor = aggregator.settings.verify.asleep_grace, aggregator.redactor()
    has_vault = any(result.name == vault.NAME and result.state == OK for result in own)
    findings = [_of_aggregator(_fit_to_keep(own, redactor))] if own else []
    for host in hosts:
        try:
            facts = gathering.facts_of(aggregator, host, observed.answer_of(host), has_vault)
            state, results = judging.judge(facts, observed.extras_of(host), grace, now)
        except sqlite3.Error:
            raise
        except Exception as error:  # even a bug costs only this host
            fault = explained(error)
            state = HostState.FAILING
            results = [fail("probes", fault.cause, "The probes can run.", fault.remedy)]
        findings.append(Finding(host, state, _fit_to_keep(results, redactor)))
    return findings


def _of_aggregator(results: list[Result]) -> Finding:
    is_failing = any(result.state == FAIL for result in results)
    return Finding(None, HostState.FAILING if is_failing else HostState.OK, results)


def _fit_to_keep(results: list[Result], redactor: Redactor) -> list[Result]:
    """One line each, without secrets, and under names that differ."""
    times_named: Counter[str] = Counter()
    fit = []
    for result in results:
        name = result.name
        while times_named[name]:
            times_named[result.name] += 1
            name = f"{result.name} ({times_named[result.name]})"
        times_named[name] += 1
        detail, remedy = (
            one_line(redactor.redact(text), _MAX_TEXT_CHARS)
            for text in (result.detail, result.remedy)
        )
        fit.append(result._replace(name=name, detail=detail, remedy=remedy))
    return fit


def _record(
    aggregator: Aggregator,
    news: list[Finding],
    observed: Observations,
    now: float,
    is_regular: bool,
) -> None:
    at = times.from_seconds(now)
    with aggregator.store.transaction():
        for found in news:
            recording.record(
                aggregator, found.id, found.name, found.state, found.results, at, is_regular
            )
            if found.host and isinstance(
                answer := observed.answer_of(found.host), gathering.Answer
            ):
                reports.keep_dialled(aggregator, found.host, *answer)
