"""A host writes to memory, says what its sessions were given, or forgets one of them."""

from __future__ import annotations

import time

from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.listener.exchange import field
from fleetmem.aggregator.memory import forgetting, intake
from fleetmem.aggregator.memory.given import record, sessions_given
from fleetmem.aggregator.memory.writer import Writer
from fleetmem.aggregator.service import Aggregator
from fleetmem.core.wire import Message


def change(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    writer = Writer(aggregator, host, clock_behind=time.time() - field(message, "clock", float))
    return {"receipts": intake.take(writer, field(message, "changes", list))}


def given(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    record(aggregator, host, field(message, "rows", list))
    return {}


def given_to(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    rows = sessions_given(aggregator, field(message, "item", str))
    return {"rows": [row for row in rows if host.policy.vault != "none" or row[0] == host.name]}


def forget(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    return forgetting.forget(aggregator, field(message, "id", str), host)
