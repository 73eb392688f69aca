"""What memory does before the vault is looked at, and after an older store was put back."""

from __future__ import annotations

from functools import partial

from fleetmem.aggregator.memory import moved_projects, scrub_store, traces
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import ledger
from fleetmem.core.memory import erasing


def attach(aggregator: Aggregator) -> None:
    aggregator.ledger_enforcers.append(partial(_scrub_again, aggregator))
    aggregator.catalog.before_look.append(partial(moved_projects.follow, aggregator))


def _scrub_again(aggregator: Aggregator) -> None:
    if fingerprints := aggregator.ledger.marks(ledger.SECRET):
        erase = erasing.of_fingerprints(fingerprints)
        scrub_store.scrub_sessions(aggregator, erase)
        scrub_store.scrub_records(aggregator.store, erase)
        traces.tell_packages("erase", aggregator, erase)
        aggregator.note_erasure()
