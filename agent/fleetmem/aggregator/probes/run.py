"""One run of the probes: observe, judge, store, alert."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from fleetmem.aggregator import faults
from fleetmem.aggregator.dream import check_proposals
from fleetmem.aggregator.health import alerts
from fleetmem.aggregator.health.model import Finding
from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.memory import item_records
from fleetmem.aggregator.probes import checked_facts, custom, history, judge, last_changes, reports
from fleetmem.aggregator.probes.host_facts import Answer
from fleetmem.aggregator.probes.observe import Observations
from fleetmem.aggregator.probes.of_aggregator import store, vault
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.vault import subjects
from fleetmem.core import times
from fleetmem.core.errors import FleetmemError
from fleetmem.core.probe_result import DOWN, FAIL, OK, fail
from fleetmem.core.redaction import Redactor
from fleetmem.core.untrusted_json import UntrustedJson

_STALLED_SECONDS = 120  # longer than the purge of a large store, which changes no rows


class Stopping(FleetmemError):
    """The aggregator was told to stop during the run."""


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
    health, is_whole = aggregator.health, only is None
    hosts = aggregator.hosts.enrolled() if only is None else only
    observed = Observations(aggregator, hosts, of_aggregator=is_whole, thorough=thorough)
    if aggregator.stopping.is_set():
        raise Stopping("The aggregator stopped before the probes had finished.")
    with aggregator.locks.health:
        if is_whole:
            own = observed.own_results(time.time())
            health.has_vault = any(r.name == vault.NAME and r.state == OK for r in own)
        try:
            with _store_in_time(aggregator):
                found = _judge(aggregator, hosts, observed, is_whole)
                # Runs may overlap, and one that waited for a host must not undo a later one.
                news = [f for f in found if health.judged_from.get(f.id, 0) <= observed.began]
                _record(aggregator, news, observed, is_regular=is_whole)
                found, news = (_with_changes(aggregator, each) for each in (found, news))
                if health.has_vault:
                    with suppress(OSError, FleetmemError):  # the vault's probe tells of it
                        check_proposals.flag_failing(aggregator)
            health.unrecorded = None
        except (sqlite3.Error, FleetmemError) as error:
            health.unrecorded = health.store_fault or faults.explained(error, "The probe")
            found = [_without_store(observed, health.unrecorded)]
            news = found if is_whole else []
        health.judged_from |= {finding.id: observed.began for finding in news}
        alerts.note(aggregator.health, aggregator.settings, news, time.time())
    alerts.deliver(aggregator.health, aggregator.settings.alerts)
    return Run(found)


@contextmanager
def _store_in_time(aggregator: Aggregator) -> Iterator[None]:
    """A write to a vault that hangs keeps the lock for ever. A store at work is waited for."""
    lock, db, deadline = (
        aggregator.store.lock,
        aggregator.store.db,
        aggregator.settings.verify.deadline,
    )
    patience = _STALLED_SECONDS if aggregator.health.has_vault else deadline
    changes, since = db.total_changes, time.monotonic()
    while not lock.acquire(timeout=0.5):
        if db.total_changes != changes:
            changes, since = db.total_changes, time.monotonic()
        if time.monotonic() - since > patience:
            raise FleetmemError(
                f"The store has been held for {patience:g} s with no progress.",
                "Look for a disk or a network share that hangs.",
            )
    try:
        yield
    finally:
        lock.release()


def _judge(
    aggregator: Aggregator, hosts: list[Host], observed: Observations, is_whole: bool
) -> list[Finding]:
    redactor, now = aggregator.redactor(), time.time()
    for host in hosts:
        if isinstance(answer := observed.answer_of(host), Answer):
            report, at = UntrustedJson(answer.report), times.from_seconds(answer.at)
            checked_facts.take_results(aggregator, host, report, at)
    checks = aggregator.fact_checks.all()
    found = [judge.host_finding(aggregator, h, observed, checks, redactor, now) for h in hosts]
    if is_whole:
        observed.look_under_lock(aggregator)
        own = observed.own_results(now) + checked_facts.of_no_host(checks)
        found.insert(0, judge.aggregator_finding(own, redactor))
    return found


def _without_store(observed: Observations, fault: FleetmemError) -> Finding:
    others = [result for result in observed.own_results(time.time()) if result.name != store.NAME]
    failed = fail(store.NAME, fault.cause, store.EXPECTED, fault.remedy)
    return judge.aggregator_finding([failed, *others], Redactor())


def _record(
    aggregator: Aggregator, news: list[Finding], observed: Observations, is_regular: bool
) -> None:
    store, at = aggregator.store, times.now()
    with store.transaction():
        for found in news:
            before = {p.name for p in history.probes(store, found.id) if p.state in (FAIL, DOWN)}
            history.record(store, found.id, found.name, found.state, found.results, at, is_regular)
            if turned := before ^ {r.name for r in found.results if r.state in (FAIL, DOWN)}:
                _tell_of(aggregator, found.host, turned, at)
            if found.host and isinstance(answer := observed.answer_of(found.host), Answer):
                reports.keep_dialled(store, found.host, *answer)
                if (latest := reports.latest(store, found.host)) and latest.at > answer.at:
                    aggregator.health.reported[found.id] = True  # while we waited for others


def _tell_of(aggregator: Aggregator, host: Host | None, probes: set[str], at: str) -> None:
    """Hosts are not rung for fleetmem's own probes: that sync would hide a timer that is dead."""
    if aggregator.health.is_serving:  # or nothing would write it
        aggregator.publish_queue.add(subjects.day(aggregator.logbook.day_of(at)))
    if host and not probes.isdisjoint(map(custom.name_of, host.policy.probes)):
        item_records.announce(aggregator.store)


def _with_changes(aggregator: Aggregator, findings: list[Finding]) -> list[Finding]:
    """Only in what is shown and sent. The store's copy would outlast a forgotten session."""
    told = []
    for found in findings:
        probes = last_changes.added_to(
            aggregator, found.host, history.probes(aggregator.store, found.id)
        )
        said = {probe.name: last_changes.in_words(aggregator, probe) for probe in probes}
        results = [r._replace(detail=r.detail + said.get(r.name, "")) for r in found.results]
        told.append(replace(found, results=results))
    return told
