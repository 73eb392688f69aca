"""Observes a host: dials it, and looks up what the store knows of it."""

import json
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import paramiko

from fleetmem.aggregator.archive.model import identity_of
from fleetmem.aggregator.hosts import dial
from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.probes import custom, history, reports
from fleetmem.aggregator.probes.of_host.contract import Arrival, Facts, Witness
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import ledger
from fleetmem.aggregator.vault import subjects
from fleetmem.core import times
from fleetmem.core.errors import FleetmemError
from fleetmem.core.untrusted_json import UntrustedJson

_MAX_ID_CHARS = 1000


class Answer(NamedTuple):
    report: dict[str, Any]
    at: float


def ask(key: paramiko.PKey, host: Host, checks: list[str], seconds: float) -> Answer:
    request = json.dumps({"probes": custom.for_host(host), "checks": checks}).encode()
    printed = dial.run(key, host, "report", seconds, request)
    last_line = printed.strip().rpartition(b"\n")[2]  # a login script may print first
    try:
        report = json.loads(last_line) if len(last_line) <= reports.MAX_REPORT_CHARS else None
    except (ValueError, RecursionError):
        report = None
    if not UntrustedJson(report).text("version") or not isinstance(report, dict):
        raise dial.Refused(
            f"{host.name} answered, but not with a report.", "Run the rollout again for this host."
        )
    return Answer(report, time.time())


def facts_of(
    aggregator: Aggregator, host: Host, answer: Answer | FleetmemError | None, has_vault: bool
) -> Facts:
    """Unless `has_vault`, the vault is not touched: it may be a mount that hangs."""
    if isinstance(answer, Answer):
        report: reports.Report | None = reports.Report(UntrustedJson(answer.report), answer.at)
    else:
        report = reports.latest(aggregator.store, host)
    alternated = reports.alternated_at(aggregator.store, host)
    last_session = history.last_session(aggregator.store, host)
    return Facts(
        host=host,
        contact=aggregator.hosts.contact(host),
        report=report,
        dial_fault=answer if isinstance(answer, FleetmemError) else None,
        witnesses=tuple(_witnesses(aggregator, host, report.observed, has_vault)) if report else (),
        alternated_at=times.to_seconds(alternated) if alternated else None,
        last_session=times.to_seconds(last_session) if last_session else None,
        previous={probe.name: probe for probe in history.probes(aggregator.store, host.id)},
    )


def _witnesses(
    aggregator: Aggregator, host: Host, report: UntrustedJson, has_vault: bool
) -> Iterator[Witness]:
    for store in report.record("sessions").records("stores"):
        agent = store.text("agent", 40)
        for which in ("due", "latest"):
            if observed := store.record(which):
                arrival = _arrival(aggregator, host, agent, observed, has_vault)
                yield Witness(
                    agent, observed.text("id", 80), observed.time("at"), which == "due", arrival
                )


def _arrival(
    aggregator: Aggregator, host: Host, agent: str, observed: UntrustedJson, has_vault: bool
) -> Arrival:
    store, session_id, key = (
        aggregator.store,
        observed.exact("id")[:_MAX_ID_CHARS],
        observed.exact("key"),
    )
    copy = store.row(
        """SELECT id, identity, header ->> 'updated_at' AS updated_at FROM copies
           WHERE host = ? AND agent = ? AND session_id = ?""",
        *(host.id, agent, session_id),
    )
    if copy is None:
        parent_id = observed.exact("parent_id")[:_MAX_ID_CHARS] or None
        digest = ledger.digest_of(identity_of(agent, session_id, host.origin, parent_id))
        return (
            Arrival.FORGOTTEN
            if aggregator.ledger.holds(ledger.SESSION, digest)
            else Arrival.MISSING
        )
    if key:
        is_whole = store.value("SELECT 1 FROM events WHERE copy = ? AND key = ?", copy["id"], key)
    else:  # the host sends summaries only
        is_whole = (copy["updated_at"] or "") >= (times.normalize(observed.text("at")) or "")
    if not is_whole:
        return Arrival.BEHIND
    subject = subjects.session(copy["identity"])
    if not has_vault or store.value("SELECT 1 FROM stale WHERE subject = ?", subject):
        return Arrival.STORED
    path = aggregator.notes.path_of(subject)
    return Arrival.IN_VAULT if path and aggregator.vault.exists(path) else Arrival.NOTE_GONE
