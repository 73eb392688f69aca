"""Reads the stored results. Nothing here probes, waits for a host or writes."""

from __future__ import annotations

import json
import sqlite3
import time

from fleetmem import __version__
from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import damaged
from fleetmem.aggregator.verify import reports, watch
from fleetmem.aggregator.verify.model import (
    AGGREGATOR_ID,
    AGGREGATOR_NAME,
    Backlog,
    FleetState,
    HostState,
    HostStatus,
    Mark,
    Overview,
    Probe,
    Transition,
)
from fleetmem.core import durations, times
from fleetmem.host.checks.result import FAIL

_RUNS_UNTIL_STALE = 3
_NAMED_IN_SUMMARY = 3
_UNREADABLE = HostStatus(AGGREGATOR_NAME, HostState.FAILING, version=__version__)


def overview(aggregator: Aggregator, marks: int = 48, now: float | None = None) -> Overview:
    """It works on a damaged store too, and then says so."""
    fault = watch.of(aggregator).unrecorded
    try:
        own = _of_aggregator(aggregator, marks)
        hosts = tuple(of_host(aggregator, host, marks) for host in aggregator.hosts.enrolled())
    except sqlite3.DatabaseError as error:
        own, hosts, fault = _UNREADABLE, (), fault or damaged(aggregator.store.path, str(error))
    settings = aggregator.settings.verify
    patience = _RUNS_UNTIL_STALE * settings.interval + settings.deadline
    state, summary = _sum_up(own, hosts, patience, now or time.time())
    if fault:
        state, summary = FleetState.FAILING, str(fault)
    return Overview(state, summary, own.checked_at, own, hosts)


def of_host(aggregator: Aggregator, host: Host, marks: int = 48) -> HostStatus:
    contact, report = aggregator.hosts.contact(host), reports.latest(aggregator, host)
    state, since, checked_at = _state(aggregator, host.id)
    heard = [contact.last_seen, report and times.from_seconds(report.at)]
    return HostStatus(
        name=host.name,
        state=state or (HostState.OK if contact.reported_at else HostState.NEVER_SEEN),
        since=since,
        checked_at=checked_at,
        last_contact=max(filter(None, heard), default=None),
        last_session=last_session(aggregator, host),
        sessions=aggregator.archive.count_on(host),
        backlog=_backlog(report) if report else Backlog(),
        version=(report and report.seen.text("version", 40)) or contact.version,
        probes=probes(aggregator, host.id),
        history=_history(aggregator, host.id, marks),
    )


def transitions(
    aggregator: Aggregator, host: Host | None = None, limit: int = 50
) -> list[Transition]:
    """Newest first."""
    rows = aggregator.store.rows(
        """SELECT at, coalesce(hosts.name, ?), probe, before, after, detail
           FROM transitions LEFT JOIN hosts ON hosts.id = host
           WHERE coalesce(host = ?, 1) ORDER BY transitions.id DESC LIMIT ?""",
        *(AGGREGATOR_NAME, host and host.id, limit),
    )
    return [Transition(*row) for row in rows]


def probes(aggregator: Aggregator, host_id: int) -> tuple[Probe, ...]:
    query = """SELECT name, state, detail, expected, remedy, optional, since FROM probes
               WHERE host = ? ORDER BY position"""
    rows = aggregator.store.rows(query, host_id)
    return tuple(
        Probe(name, state, detail, expected, remedy, bool(optional), since)
        for name, state, detail, expected, remedy, optional, since in rows
    )


def last_session(aggregator: Aggregator, host: Host) -> str | None:
    query = "SELECT max(header ->> 'updated_at') FROM copies WHERE host = ?"
    return times.normalize(aggregator.store.value(query, host.id))


def _of_aggregator(aggregator: Aggregator, marks: int) -> HostStatus:
    state, since, checked_at = _state(aggregator, AGGREGATOR_ID)
    waiting, waiting_since = aggregator.stale.backlog()
    return HostStatus(
        name=AGGREGATOR_NAME,
        state=state or HostState.OK,
        since=since,
        checked_at=checked_at,
        sessions=aggregator.store.value("SELECT count(*) FROM sessions"),
        backlog=Backlog(waiting, 0, times.normalize(waiting_since)),
        version=__version__,
        probes=probes(aggregator, AGGREGATOR_ID),
        history=_history(aggregator, AGGREGATOR_ID, marks),
    )


def _state(aggregator: Aggregator, host_id: int) -> tuple[HostState | None, str | None, str | None]:
    query = "SELECT state, since, checked_at FROM host_states WHERE host = ?"
    row = aggregator.store.row(query, host_id)
    return (HostState(row[0]), row[1], row[2]) if row else (None, None, None)


def _history(aggregator: Aggregator, host_id: int, limit: int) -> tuple[Mark, ...]:
    query = """SELECT at, state, faults, warnings FROM probe_marks WHERE host = ?
               ORDER BY id DESC LIMIT ?"""
    return tuple(
        Mark(at, HostState(state), tuple(json.loads(faults)), tuple(json.loads(warnings)))
        for at, state, faults, warnings in reversed(aggregator.store.rows(query, host_id, limit))
    )


def _backlog(report: reports.Report) -> Backlog:
    seen, clock = report.seen.record("backlog"), report.seen.number("clock")
    oldest = seen.time("oldest")
    by_our_clock = report.at - max(clock - oldest, 0) if clock and oldest else None
    return Backlog(seen.count("batches"), seen.count("size"), times.normalize(by_our_clock))


def _sum_up(
    own: HostStatus, hosts: tuple[HostStatus, ...], patience: float, now: float
) -> tuple[FleetState, str]:
    unwell = [_complaint(status) for status in (own, *hosts) if not status.state.is_well]
    if unwell:
        more = len(unwell) - _NAMED_IN_SUMMARY
        named = unwell[:_NAMED_IN_SUMMARY] + [f"and {more} more"] * (more > 0)
        return FleetState.FAILING, f"Needs attention: {'; '.join(named)}."
    if own.checked_at is None:
        return FleetState.UNCHECKED, "The probes have not run yet."
    age = now - times.to_seconds(own.checked_at)
    if age > patience:
        return FleetState.STALE, f"The probes last ran {durations.spoken(age)} ago."
    return FleetState.OK, "All is well." if hosts else "All is well, but no host is enrolled yet."


def _complaint(status: HostStatus) -> str:
    faults = [probe.name for probe in status.probes if probe.state == FAIL]
    what = ", ".join(faults) if status.state is HostState.FAILING else status.state
    return f"{status.name} ({what})"
