"""An older store that was put back may hold secrets that were scrubbed since."""

from __future__ import annotations

from functools import partial

from fleetmem.aggregator.memory import scrub_store, traces
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import ledger
from fleetmem.core.memory import erasing


def attach(aggregator: Aggregator) -> None:
    aggregator.ledger_enforcers.append(partial(_scrub_again, aggregator))


def _scrub_again(aggregator: Aggregator) -> None:
    if fingerprints := aggregator.ledger.marks(ledger.SECRET):
        erase = erasing.of_fingerprints(fingerprints)
        scrub_store.scrub_sessions(aggregator, erase)
        scrub_store.scrub_records(aggregator.store, erase)
        traces.tell_packages("erase", aggregator, erase)
        aggregator.note_erasure()
