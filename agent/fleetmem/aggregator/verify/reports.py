"""The latest that a host has said about itself, with a sync or when dialled."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.service import Aggregator
from fleetmem.core import times
from fleetmem.host.checks.seen import Seen

MAX_REPORT_CHARS = 256 * 1024


class Report(NamedTuple):
    seen: Seen
    at: float  # when it came, by our clock


def latest(aggregator: Aggregator, host: Host) -> Report | None:
    row = aggregator.store.row(
        """SELECT report, reported_at FROM hosts WHERE id = ?1 AND report IS NOT NULL
           UNION ALL SELECT report, at FROM dialled_reports WHERE host = ?1 ORDER BY 2 DESC""",
        host.id,
    )
    return Report(Seen(json.loads(row[0])), times.to_seconds(row[1])) if row else None


def keep_dialled(aggregator: Aggregator, host: Host, report: dict[str, Any], at: float) -> None:
    query = "REPLACE INTO dialled_reports VALUES (?, ?, ?)"
    aggregator.store.execute(query, host.id, json.dumps(report), times.from_seconds(at))
