"""Asks the aggregator what is near a query in meaning. Hooks stay offline, and never ask."""

from __future__ import annotations

import time
from contextlib import suppress

from fleetmem.core import files
from fleetmem.core.home import host_path
from fleetmem.core.index import nearness
from fleetmem.core.index.nearness import SHORT_SECONDS, Found
from fleetmem.core.redaction import Redactor
from fleetmem.host import enrolment, settings
from fleetmem.host.collector.policy import blocked_secrets
from fleetmem.host.connection import Connection, Unreachable, connect
from fleetmem.host.recall import local

PAUSE_SECONDS = 300
_RECORD = "meaning.json"
_QUICK_SECONDS = 1  # a failure that comes sooner costs too little to remember
_RETURN_SECONDS = 0.25  # of the time allowed, so that the aggregator's own "too late" gets here


def nearest(query: str, seconds: float) -> Found:
    """Raises the cause unless the answer is here in time."""
    deadline = time.monotonic() + seconds
    try:
        with _connect(deadline) as connection:
            left = max(deadline - time.monotonic() - _RETURN_SECONDS, 0.0)
            return nearness.read(connection.ask("nearest", query=redacted(query), seconds=left)[0])
    except Unreachable as error:  # its own remedy is for a sync
        raise Unreachable(error.cause, "Check that it is running, or search by words.") from None


def redacted(query: str) -> str:
    return Redactor(settings.load().redact_patterns, blocked_secrets()).redact(query)


def nearest_if_quick(query: str) -> Found:
    """After a wait in vain, it does not try again for a while, unless a sync gets through."""
    record, began = files.read_record(host_path(_RECORD)), time.time()
    silent_at = record.get("silent_at")
    is_recent = isinstance(silent_at, float) and 0 <= began - silent_at < PAUSE_SECONDS
    if is_recent and record.get("synced_at") == local.synced_at():
        raise Unreachable("The aggregator did not answer a moment ago.")
    try:
        return nearest(query, SHORT_SECONDS)
    except Unreachable:
        if time.time() - began > _QUICK_SECONDS:
            _remember(silent_at=time.time(), synced_at=local.synced_at())
        raise


def _connect(deadline: float) -> Connection:
    """The address that answered last time is tried first."""
    aggregator, last = enrolment.load(), files.read_record(host_path(_RECORD)).get("address")
    addresses = sorted(aggregator.addresses, key=lambda address: address != last)
    connection = connect(aggregator._replace(addresses=addresses), deadline)
    if connection.address != last:
        _remember(address=connection.address)
    return connection


def _remember(**record: object) -> None:
    with suppress(OSError):  # a full disk must not stop a search
        files.write_record(host_path(_RECORD), record, durable=False)
