"""Stores a host's results, with their history and what changed."""

from __future__ import annotations

import json
from collections.abc import Sequence

from fleetmem.aggregator.logs import log
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.verify import status
from fleetmem.aggregator.verify.model import HostState
from fleetmem.host.checks.result import DOWN, FAIL, OK, SKIPPED, WARN, Result

MARKS_KEPT = 288  # a day, at the default interval
TRANSITIONS_KEPT = 5000
# A note's name holds its session's topic, which must not outlast the session being forgotten.
_NAMING_NOTES = ("notes", "conflicts")


def record(
    aggregator: Aggregator,
    host_id: int,
    name: str,
    state: HostState,
    results: Sequence[Result],
    at: str,
    is_regular: bool = True,
) -> None:
    """An extra run, which is not `is_regular`, leaves a mark only if the state has changed."""
    faults = [result.name for result in results if result.state == FAIL]
    warnings = [result.name for result in results if result.state in (WARN, DOWN)]
    store = aggregator.store
    with store.transaction():
        _record_probes(aggregator, host_id, results, at)
        row = store.row("SELECT state, since FROM host_states WHERE host = ?", host_id)
        before, since = row or (None, at)
        if before != state:
            since = at
            _add_transition(aggregator, at, host_id, None, before, state, ", ".join(faults))
        store.execute("REPLACE INTO host_states VALUES (?, ?, ?, ?)", host_id, state, since, at)
        if is_regular or before != state:
            store.execute(
                "INSERT INTO probe_marks VALUES (NULL, ?, ?, ?, ?, ?)",
                *(host_id, at, state, json.dumps(faults), json.dumps(warnings)),
            )
            store.execute(
                """DELETE FROM probe_marks WHERE host = ?1 AND id <= (SELECT id FROM probe_marks
                   WHERE host = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)""",
                *(host_id, MARKS_KEPT),
            )
    if before not in (None, HostState.NEVER_SEEN) and HostState(before).is_well != state.is_well:
        log.warning("State changed", host=name, state=str(state), faults=", ".join(faults))


def _record_probes(
    aggregator: Aggregator, host_id: int, results: Sequence[Result], at: str
) -> None:
    previous = {probe.name: probe for probe in status.probes(aggregator, host_id)}
    rows = []
    for position, result in enumerate(results):
        last = previous.get(result.name)
        before = last.state if last else None
        if before != result.state and {before, result.state} - {None, OK, SKIPPED}:
            detail = "" if result.name in _NAMING_NOTES else result.detail
            _add_transition(aggregator, at, host_id, result.name, before, result.state, detail)
        since = last.since if last and before == result.state else at
        rows.append((host_id, result.name, position, *result[1:], since))
    aggregator.store.execute("DELETE FROM probes WHERE host = ?", host_id)
    aggregator.store.execute_many("INSERT INTO probes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def _add_transition(aggregator: Aggregator, *fields: object) -> None:
    store = aggregator.store
    added = store.execute("INSERT INTO transitions VALUES (NULL, ?, ?, ?, ?, ?, ?)", *fields)
    store.execute("DELETE FROM transitions WHERE id <= ? - ?", added.lastrowid, TRANSITIONS_KEPT)
