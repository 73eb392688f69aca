"""The aggregator's side of `import`."""

from __future__ import annotations

from typing import Any

from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.sessions.ingest import ingest
from fleetmem.core.errors import FleetmemError


def take_in(aggregator: Aggregator, pieces: list[tuple[str | None, str]]) -> dict[str, Any]:
    """Each piece comes with its host's name. One that is not enrolled is recorded without a key."""
    by_host: dict[str | None, list[str]] = {}
    for name, piece in pieces:
        by_host.setdefault(name, []).append(piece)
    stored, refused = [], []
    for name, batch in by_host.items():
        try:
            host = aggregator.hosts.record(name or aggregator.store.get("own_name") or "imported")
        except FleetmemError as error:
            refused.append(error.cause)
            continue
        receipt = ingest(aggregator, host, "".join(batch).encode(), rules=None)
        stored += [(name, *session) for session in receipt.stored]
        refused += [reason for _, reason in receipt.refused]
    return {"stored": stored, "refused": refused}


def publish(aggregator: Aggregator) -> bool:
    """False before the first start, when there is no vault yet."""
    if aggregator.vault.marker:
        aggregator.publish_all()
    return aggregator.vault.marker is not None
