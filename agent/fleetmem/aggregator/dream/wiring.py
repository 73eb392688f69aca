"""After a restore, what was forgotten since the backup must leave the dream's records again."""

from __future__ import annotations

from functools import partial

from fleetmem.aggregator.dream import erasure
from fleetmem.aggregator.service import Aggregator


def attach(aggregator: Aggregator) -> None:
    aggregator.ledger_enforcers.append(partial(erasure.forget_sessions, aggregator))
