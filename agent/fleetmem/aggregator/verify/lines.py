"""Notices one key on two machines, whatever their names, addresses and machine ids.

Each sync names the one before it. A lost report or a restored snapshot starts a new line, and the
old one ends there. Only a second machine can continue a line that another has overtaken.
"""

from __future__ import annotations

import json

from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.store import Store
from fleetmem.core import times
from fleetmem.host.checks.seen import Seen

_LINES_KEPT = 8
_OF_KEY = "FROM sync_lines WHERE host = ? AND key = ?"


def follow(store: Store, host: Host, line: Seen) -> None:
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
