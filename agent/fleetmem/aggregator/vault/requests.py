"""A host waits for the vault to be written, and copies its share of it."""

from __future__ import annotations

import threading

from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.listener.exchange import field
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.vault import ledger_file, publisher
from fleetmem.core import digests, vault_paths
from fleetmem.core.wire import Message

_FILES_PER_PAGE = 5000
_BYTES_PER_REPLY = 2 * 2**20

# Hosts queue here, so that other requests wait for one slice, and not for one of each host's.
_publishing = threading.Lock()


def publish(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    """One slice of the work. The host asks again while any is `left`."""
    if message.get("first"):
        aggregator.stale.release(host)
        ledger_file.reconcile(aggregator)
    with _publishing:
        if aggregator.stale.count_due():
            publisher.publish_some(aggregator)
    aggregator.finish_erasure()
    return {"left": aggregator.stale.count_due(), "failed": aggregator.stale.errors(host)[:3]}


def list_(aggregator: Aggregator, host: Host, message: Message, body: bytes) -> Message:
    """What changed after a position; or everything, if the host's `scope` is out of date."""
    after, policy = field(message, "after", int), host.policy
    aggregator.catalog.refresh()
    with aggregator.store.lock:
        scope = digests.of_value([aggregator.catalog.generation, policy.vault, policy.folders])
        # A store put back by hand has not reached the position that the host has.
        if after > (aggregator.store.get("position") or 0):
            aggregator.catalog.start_generation()
            return list_(aggregator, host, {"after": 0}, body)
        after = after if message.get("scope") == scope else 0
        page = aggregator.catalog.after(after, _FILES_PER_PAGE)
    return {
        "scope": scope,
        "position": page[-1].position if page else after,
        "files": [
            (path, digest)
            for path, digest, _ in page
            if aggregator.sharing.allows(policy, path, gone=digest is None)
        ],
        "more": len(page) == _FILES_PER_PAGE,
    }


def fetch(
    aggregator: Aggregator, host: Host, message: Message, body: bytes
) -> tuple[Message, bytes]:
    """As many of the files as fit. One that the host may not have reads as absent."""
    contents: list[bytes | None] = []
    size = 0
    for path in field(message, "paths", list)[:_FILES_PER_PAGE]:
        contents.append(_shared_bytes(aggregator, host, vault_paths.checked(path)))
        size += len(contents[-1] or b"")
        if size > _BYTES_PER_REPLY:
            break
    aggregator.vault.require()  # or the files of an unmounted disk would read as deleted
    sizes = [None if data is None else len(data) for data in contents]
    return {"sizes": sizes}, b"".join(filter(None, contents))


def _shared_bytes(aggregator: Aggregator, host: Host, path: str) -> bytes | None:
    if not aggregator.sharing.allows(host.policy, path) or not aggregator.catalog.holds(path):
        return None
    data = aggregator.vault.read_bytes(path, vault_paths.MAX_NOTE_BYTES + 1)
    return None if data is None or len(data) > vault_paths.MAX_NOTE_BYTES else data
