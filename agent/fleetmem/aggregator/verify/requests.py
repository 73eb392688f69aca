"""A host says how it is doing, and asks how it and the fleet are."""

from __future__ import annotations

import json
import time
from dataclasses import asdict
from typing import Any

from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.listener.exchange import field
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.verify import gathering, judging, lines, reports, status
from fleetmem.aggregator.verify.host_probes import clock, freshness, key, version
from fleetmem.aggregator.verify.model import HostStatus
from fleetmem.core.wire import Message, WireError
from fleetmem.host.checks.result import DOWN, FAIL, WARN
from fleetmem.host.checks.seen import Seen


def report(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    """The last request of a sync that succeeded."""
    said = _report_in(message)
    with aggregator.store.transaction():
        aggregator.hosts.note_report(host, said)
        lines.follow(aggregator.store, host, Seen(said).record("line"))
    return {}


def examine(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    """For `doctor`: the probes of a report that need the aggregator's side. Nothing is stored."""
    now, grace = time.time(), aggregator.settings.verify.asleep_grace
    answer = gathering.Answer(_report_in(message), now)
    facts = gathering.facts_of(aggregator, host, answer, aggregator.vault.is_available())
    context = judging.context_for(facts, grace, now)._replace(where="here")
    results = [probe.judge(facts, context, now) for probe in (freshness, key, clock, version)]
    return {"probes": [result._asdict() for result in results if result]}


def fleet_status(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    """A host that is given no sessions of others is told about itself only."""
    fleet = status.overview(aggregator, marks=0)
    if host.policy.vault == "own":
        shown, summary = [fleet.aggregator, *fleet.hosts], fleet.summary
    else:
        shown = [status.of_host(aggregator, host, marks=0)]
        summary = "This host may see only its own status."
    return {
        "summary": summary,
        "checked_at": fleet.checked_at,
        "hosts": list(map(_in_brief, shown)),
    }


def _in_brief(host: HostStatus) -> dict[str, Any]:
    unwell = [asdict(probe) for probe in host.probes if probe.state in (FAIL, WARN, DOWN)]
    return {**asdict(host), "probes": unwell}


def _report_in(message: Message) -> dict[str, Any]:
    said = field(message, "report", dict)
    if len(json.dumps(said)) > reports.MAX_REPORT_CHARS:
        raise WireError(f"A host's report is over {reports.MAX_REPORT_CHARS // 1024} KiB.")
    return said
