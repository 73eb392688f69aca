"""Stores the probes' results and their history, and reads them back."""

import json
import sqlite3
import time
from collections.abc import Sequence
from dataclasses import replace

from fleetmem import __version__
from fleetmem.aggregator.faults import explained
from fleetmem.aggregator.health.model import (
    AGGREGATOR_ID,
    AGGREGATOR_NAME,
    REGRESSED,
    Backlog,
    FleetState,
    HostState,
    HostStatus,
    Overview,
    Probe,
    Sample,
    Transition,
)
from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.logs import log
from fleetmem.aggregator.probes import last_changes, next_step, reports
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import Store
from fleetmem.core import durations, times
from fleetmem.core.errors import FleetmemError
from fleetmem.core.probe_result import DOWN, FAIL, OK, SKIPPED, WARN, Result

_RUNS_UNTIL_STALE = 3
_NAMED_IN_SUMMARY = 3
_NEEDS_ATTENTION = "Needs attention"

SAMPLES_KEPT = 288  # a day, at the default interval
TRANSITIONS_KEPT = 5000
# A note's name holds its session's topic, and a check its fact's words: both may be forgotten.
_NAMING_NOTES = ("notes", "conflicts", "memory", "facts")


def overview(aggregator: Aggregator, samples: int = 48, now: float | None = None) -> Overview:
    """It works on a damaged store too, and then says so."""
    try:
        own = _of_aggregator(aggregator, samples)
        hosts = tuple(of_host(aggregator, host, samples) for host in aggregator.hosts.enrolled())
        step = next_step.find(aggregator)
    except sqlite3.DatabaseError as error:
        return unreadable(aggregator, error)
    if fault := aggregator.health.unrecorded or aggregator.health.store_fault:
        return _without_store(fault, own, hosts)
    settings = aggregator.settings.verify
    patience = _RUNS_UNTIL_STALE * settings.interval + settings.deadline
    state, headline, summary = _sum_up(own, hosts, step, patience, now or time.time())
    remedy = step.remedy if step and state is not FleetState.FAILING else ""
    return Overview(state, headline, summary, own.checked_at, own, hosts, remedy)


def unreadable(aggregator: Aggregator, error: Exception) -> Overview:
    """What is left to say when reading the status has raised this."""
    aggregator.health.note(error)
    own = HostStatus(AGGREGATOR_NAME, HostState.FAILING, version=__version__)
    return _without_store(aggregator.health.unrecorded or explained(error), own, ())


def _without_store(
    fault: FleetmemError, own: HostStatus, hosts: tuple[HostStatus, ...]
) -> Overview:
    """What the store holds of the aggregator's state is from before the fault."""
    own = replace(own, state=HostState.FAILING)
    return Overview(FleetState.FAILING, _NEEDS_ATTENTION, str(fault), own.checked_at, own, hosts)


def of_host(
    aggregator: Aggregator, host: Host, samples: int = 48, with_changes: bool = True
) -> HostStatus:
    stored = probes(aggregator.store, host.id)
    contact, report = aggregator.hosts.contact(host), reports.latest(aggregator.store, host)
    state, since, checked_at = _state(aggregator.store, host.id)
    heard = [contact.last_seen, report and times.from_seconds(report.at)]
    return HostStatus(
        name=host.name,
        state=state or (HostState.OK if contact.reported_at else HostState.NEVER_SEEN),
        since=since,
        checked_at=checked_at,
        last_contact=max(filter(None, heard), default=None),
        last_session=last_session(aggregator.store, host),
        sessions=aggregator.archive.count_on(host),
        backlog=_backlog(report) if report else Backlog(),
        version=(report and report.observed.text("version", 40)) or contact.version,
        probes=last_changes.added_to(aggregator, host, stored) if with_changes else stored,
        history=_history(aggregator.store, host.id, samples),
    )


def transitions(store: Store, host: Host | None = None, limit: int = 50) -> list[Transition]:
    """Newest first."""
    rows = store.rows(
        """SELECT at, coalesce(hosts.name, ?), probe, before, after, detail
           FROM transitions LEFT JOIN hosts ON hosts.id = host
           WHERE coalesce(host = ?, 1) ORDER BY transitions.id DESC LIMIT ?""",
        *(AGGREGATOR_NAME, host and host.id, limit),
    )
    return [Transition(*row) for row in rows]


def probes(store: Store, host_id: int) -> tuple[Probe, ...]:
    query = """SELECT name, state, detail, expected, remedy, optional, since FROM probes
               WHERE host = ? ORDER BY position"""
    rows = store.rows(query, host_id)
    return tuple(
        Probe(name, state, detail, expected, remedy, bool(optional), since)
        for name, state, detail, expected, remedy, optional, since in rows
    )


def last_session(store: Store, host: Host) -> str | None:
    query = "SELECT max(header ->> 'updated_at') FROM copies WHERE host = ?"
    return times.normalize(store.value(query, host.id))


def _of_aggregator(aggregator: Aggregator, samples: int) -> HostStatus:
    store = aggregator.store
    state, since, checked_at = _state(store, AGGREGATOR_ID)
    waiting, waiting_since = aggregator.publish_queue.backlog()
    return HostStatus(
        name=AGGREGATOR_NAME,
        state=state or HostState.OK,
        since=since,
        checked_at=checked_at,
        sessions=store.value("SELECT count(*) FROM listed"),
        backlog=Backlog(waiting, 0, times.normalize(waiting_since)),
        version=__version__,
        probes=last_changes.added_to(aggregator, None, probes(store, AGGREGATOR_ID)),
        history=_history(store, AGGREGATOR_ID, samples),
    )


def _state(store: Store, host_id: int) -> tuple[HostState | None, str | None, str | None]:
    query = "SELECT state, since, checked_at FROM host_states WHERE host = ?"
    row = store.row(query, host_id)
    return (HostState(row[0]), row[1], row[2]) if row else (None, None, None)


def _history(store: Store, host_id: int, limit: int) -> tuple[Sample, ...]:
    query = """SELECT at, state, faults, warnings FROM probe_marks WHERE host = ?
               ORDER BY id DESC LIMIT ?"""
    return tuple(
        Sample(at, HostState(state), tuple(json.loads(faults)), tuple(json.loads(warnings)))
        for at, state, faults, warnings in reversed(store.rows(query, host_id, limit))
    )


def _backlog(report: reports.Report) -> Backlog:
    observed, clock = report.observed.record("backlog"), report.observed.number("clock")
    oldest = observed.time("oldest")
    by_our_clock = report.at - max(clock - oldest, 0) if clock and oldest else None
    return Backlog(observed.count("batches"), observed.count("size"), times.normalize(by_our_clock))


def _sum_up(
    own: HostStatus,
    hosts: tuple[HostStatus, ...],
    step: next_step.Step | None,
    patience: float,
    now: float,
) -> tuple[FleetState, str, str]:
    """With a headline and a sentence."""
    unwell = [_complaint(status) for status in (own, *hosts) if not status.state.is_well]
    if unwell:
        more = len(unwell) - _NAMED_IN_SUMMARY
        named = unwell[:_NAMED_IN_SUMMARY] + [f"and {more} more"] * (more > 0)
        has_regressed = any(probe.detail.startswith(REGRESSED) for probe in own.probes)
        headline = REGRESSED if has_regressed else _NEEDS_ATTENTION
        return FleetState.FAILING, headline, f"{_NEEDS_ATTENTION}: {'; '.join(named)}."
    if own.checked_at is None:
        return FleetState.UNCHECKED, "Not checked yet", "The probes have not run yet."
    age = now - times.to_seconds(own.checked_at)
    if age > patience:
        summary = f"The probes last ran {durations.spoken(age)} ago."
        return FleetState.STALE, "Not checked lately", summary
    headline = step.lack if step else "All is well"
    return FleetState.OK, headline, f"{headline}."


def _complaint(status: HostStatus) -> str:
    faults = [probe.name for probe in status.probes if probe.state == FAIL]
    what = ", ".join(faults) if status.state is HostState.FAILING else status.state
    return f"{status.name} ({what})"


def record(
    store: Store,
    host_id: int,
    name: str,
    state: HostState,
    results: Sequence[Result],
    at: str,
    is_regular: bool = True,
) -> None:
    """An extra run, which is not `is_regular`, leaves a sample only if the state has changed."""
    faults = [result.name for result in results if result.state == FAIL]
    warnings = [result.name for result in results if result.state in (WARN, DOWN)]
    with store.transaction():
        _record_probes(store, host_id, results, at)
        row = store.row("SELECT state, since FROM host_states WHERE host = ?", host_id)
        before, since = row or (None, at)
        if before != state:
            since = at
            _add_transition(store, at, host_id, None, before, state, ", ".join(faults))
        store.execute("REPLACE INTO host_states VALUES (?, ?, ?, ?)", host_id, state, since, at)
        if is_regular or before != state:
            store.execute(
                "INSERT INTO probe_marks VALUES (NULL, ?, ?, ?, ?, ?)",
                *(host_id, at, state, json.dumps(faults), json.dumps(warnings)),
            )
            store.execute(
                """DELETE FROM probe_marks WHERE host = ?1 AND id <= (SELECT id FROM probe_marks
                   WHERE host = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)""",
                *(host_id, SAMPLES_KEPT),
            )
    if before not in (None, HostState.NEVER_SEEN) and HostState(before).is_well != state.is_well:
        log.warning("State changed", host=name, state=str(state), faults=", ".join(faults))


def _record_probes(store: Store, host_id: int, results: Sequence[Result], at: str) -> None:
    previous = {probe.name: probe for probe in probes(store, host_id)}
    rows = []
    for position, result in enumerate(results):
        last = previous.get(result.name)
        before = last.state if last else None
        if before != result.state and {before, result.state} - {None, OK, SKIPPED}:
            detail = "" if result.name in _NAMING_NOTES else result.detail
            _add_transition(store, at, host_id, result.name, before, result.state, detail)
        since = last.since if last and before == result.state else at
        rows.append((host_id, result.name, position, *result[1:], since))
    store.execute("DELETE FROM probes WHERE host = ?", host_id)
    store.execute_many("INSERT INTO probes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def _add_transition(store: Store, *fields: object) -> None:
    added = store.execute("INSERT INTO transitions VALUES (NULL, ?, ?, ?, ?, ?, ?)", *fields)
    store.execute("DELETE FROM transitions WHERE id <= ? - ?", added.lastrowid, TRANSITIONS_KEPT)
