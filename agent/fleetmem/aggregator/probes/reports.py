"""What hosts report about themselves, with a sync or when dialled."""

import json
from typing import Any, NamedTuple

from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.store import Store
from fleetmem.core import times
from fleetmem.core.untrusted_json import UntrustedJson

MAX_REPORT_CHARS = 256 * 1024

_LINES_KEPT = 8
_OF_KEY = "FROM sync_lines WHERE host = ? AND key = ?"


class Report(NamedTuple):
    observed: UntrustedJson
    at: float  # when it came, by our clock


def latest(store: Store, host: Host) -> Report | None:
    row = store.row(
        """SELECT report, reported_at, 0 FROM hosts WHERE id = ?1 AND report IS NOT NULL
           UNION ALL SELECT report, at, 1 FROM dialled_reports WHERE host = ?1
           ORDER BY 2 DESC, 3 DESC""",
        host.id,
    )
    return Report(UntrustedJson(json.loads(row[0])), times.to_seconds(row[1])) if row else None


def keep_dialled(store: Store, host: Host, report: dict[str, Any], at: float) -> None:
    query = """INSERT INTO dialled_reports VALUES (?1, ?2, ?3)
               ON CONFLICT DO UPDATE SET report = ?2, at = ?3 WHERE at <= ?3 OR at > ?4"""
    store.execute(query, host.id, json.dumps(report), times.from_seconds(at), times.now())


def drop_dialled(store: Store, host: Host) -> None:
    """At a sync's report. Times are whole seconds, so they cannot tell which of two came last."""
    store.execute("DELETE FROM dialled_reports WHERE host = ?", host.id)


def follow_sync_line(store: Store, host: Host, line: UntrustedJson) -> None:
    """Notices one key on two machines, whatever their names, addresses and machine ids.

    Each sync names the one before it. A lost report or a restored snapshot starts a new line, and
    the old one ends there. Only a second machine can continue a line that another has overtaken.
    """
    name, before = line.text("name", 32), line.text("before", 32)
    if not name:
        return
    row = store.row(f"SELECT ends, alternated_at {_OF_KEY}", host.id, host.key)
    ends, alternated = (json.loads(row[0]), row[1]) if row else ([], None)
    if before in ends[:-1]:
        alternated = times.now()
    ends = [*(end for end in ends if end != before), name][-_LINES_KEPT:]
    query = "REPLACE INTO sync_lines VALUES (?, ?, ?, ?)"
    store.execute(query, host.id, host.key, json.dumps(ends), alternated)


def alternated_at(store: Store, host: Host) -> str | None:
    at: str | None = store.value(f"SELECT alternated_at {_OF_KEY}", host.id, host.key)
    return at
