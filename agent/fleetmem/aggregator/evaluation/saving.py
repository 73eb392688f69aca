"""Runs the probes on the vault, adds the scorecard's row, and raises the alarm on a regression."""

from __future__ import annotations

from functools import partial
from typing import Any

from fleetmem.aggregator.dream import undo
from fleetmem.aggregator.evaluation import status
from fleetmem.aggregator.memory.keeper import Keeper
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.verify import alerts
from fleetmem.core import times
from fleetmem.core.evaluation import checks, outcome, scorecard

_LAST_WRITE_SAVED = "eval_after_cycle"  # the last cycle to change memory before the last save


def look(aggregator: Aggregator) -> dict[str, Any]:
    results = _results(aggregator)
    row = scorecard.row_of(results, aggregator.vault.read(scorecard.PATH), times.now())
    return outcome.of(results, row, _suspect(aggregator))


def save(aggregator: Aggregator) -> dict[str, Any]:
    results = _results(aggregator)
    with aggregator.store.lock:
        row = scorecard.row_of(results, aggregator.vault.read(scorecard.PATH), times.now())
        found = outcome.of(results, row, _suspect(aggregator))
        if row.regressed:
            Keeper(aggregator).log(found["regression"], by="eval")
        Keeper(aggregator).edit_note(scorecard.PATH, lambda t: scorecard.added(t, row, results))
        aggregator.store.set(_LAST_WRITE_SAVED, undo.latest(aggregator))
    if row.regressed:
        alerts.announce(aggregator, "fleetmem: memory has regressed", found["regression"])
    return found


def _results(aggregator: Aggregator) -> list[checks.Result]:
    with aggregator.index.current() as index:
        return checks.run(index, partial(status.read, aggregator), aggregator.redactor())


def _suspect(aggregator: Aggregator) -> int | None:
    """The cycle that has changed memory since the last save, if any."""
    latest = undo.latest(aggregator)
    return latest if latest and latest > (aggregator.store.get(_LAST_WRITE_SAVED) or 0) else None
