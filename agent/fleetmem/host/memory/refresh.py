"""Pulls the replica, and takes out of the queue what the replica now shows."""

from __future__ import annotations

from contextlib import closing
from functools import partial

from fleetmem.core.index import NoteIndex
from fleetmem.host.collector.collect import Progress
from fleetmem.host.collector.policy import blocked_secrets
from fleetmem.host.connection import Connection
from fleetmem.host.memory import guards, ledger_copy, overlay, queue
from fleetmem.host.memory.erase import erase_in_kept_notes, erase_secrets_set_aside
from fleetmem.host.replica.pull import index_path, pull, purge_if_due
from fleetmem.host.replica.store import ReplicaStore


def refresh(connection: Connection, progress: Progress, set_aside: list[str]) -> int:
    """Call it with the sync lock held. Returns how many files changed."""
    sent_before_pull = queue.entries(queue.SENT)
    with closing(ReplicaStore()) as store, NoteIndex(index_path()) as index:
        try:
            # Each commit shows the queue too, or a long pull would hide this host's own writes.
            pulled = pull(connection, store, index, progress, partial(overlay.reindex, index))
        finally:
            set_aside += store.set_aside
            if store.set_aside:  # an edited copy may be from before an erasure
                erase_secrets_set_aside(blocked_secrets())
                erase_in_kept_notes(ledger_copy.texts())
        guards.save_machines(connection.welcome)
        for entry in sent_before_pull:
            queue.drop(entry)
        overlay.reindex(index, afresh=True)
        if pulled or store.get("purge_due"):
            ledger_copy.update(connection)
        purge_if_due(store, index)
    return pulled


def keep_lab_status(status: object) -> None:
    """What the aggregator says is failing, and what it makes of facts' checks."""
    if isinstance(status, dict):
        with NoteIndex(index_path()) as index:
            index.set_lab_status(status)
