"""A host sends its sessions."""

from __future__ import annotations

from dataclasses import asdict

from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.listener.exchange import field
from fleetmem.aggregator.logs import log
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.sessions.ingest import ingest
from fleetmem.core.wire import Message


def push(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    """The reply is the acknowledgement, so it follows the commit."""
    with aggregator.store.transaction():
        receipt = ingest(aggregator, host, body, field(message, "rules", str))
        received = aggregator.store.value(
            "UPDATE hosts SET received = received + 1 WHERE id = ? RETURNING received", host.id
        )
    if receipt.refused:
        log.warning("Refused records", host=host.name, count=len(receipt.refused))
    return asdict(receipt) | {"received": received}
