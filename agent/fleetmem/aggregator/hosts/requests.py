"""A host says how it is doing."""

from __future__ import annotations

import json

from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.listener.exchange import field
from fleetmem.aggregator.service import Aggregator
from fleetmem.core.wire import Message, WireError

_MAX_REPORT_CHARS = 256 * 1024


def report(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    said = field(message, "report", dict)
    if len(json.dumps(said)) > _MAX_REPORT_CHARS:
        raise WireError(f"A host's report is over {_MAX_REPORT_CHARS // 1024} KiB.")
    aggregator.hosts.note_report(host, said)
    return {}
