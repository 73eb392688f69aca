"""Runs the eval cases or a replay on the vault, saves the score, and alerts on a regression."""

from typing import Any

from fleetmem.aggregator.dream import undo
from fleetmem.aggregator.health import alerts
from fleetmem.aggregator.memory.nightly_writer import NightlyWriter
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import Store
from fleetmem.core import times
from fleetmem.core.evaluation import outcome, scorecard
from fleetmem.core.evaluation import run as case_run
from fleetmem.core.index.past import Past
from fleetmem.host.recall import replay as hook_replay
from fleetmem.host.settings import Settings

_LAST_WRITE_SAVED = "eval_after_cycle"  # the last cycle to change memory before the last save


def evaluate(aggregator: Aggregator) -> dict[str, Any]:
    results = _results(aggregator)
    row = scorecard.row_of(results, aggregator.vault.read(scorecard.PATH), times.now())
    return outcome.of(results, row, _suspect(aggregator.store))


def save(aggregator: Aggregator) -> dict[str, Any]:
    results = _results(aggregator)
    with aggregator.store.lock:
        row = scorecard.row_of(results, aggregator.vault.read(scorecard.PATH), times.now())
        found = outcome.of(results, row, _suspect(aggregator.store))
        if row.regressed:
            NightlyWriter(aggregator).log(found["regression"], by="eval")
        NightlyWriter(aggregator).edit_note(
            scorecard.PATH, lambda t: scorecard.added(t, row, results)
        )
        aggregator.store.set(_LAST_WRITE_SAVED, undo.latest(aggregator.store))
    if row.regressed:
        alerts.announce(
            aggregator.health,
            aggregator.settings.alerts,
            "fleetmem: memory has regressed",
            found["regression"],
        )
    return found


def replay(aggregator: Aggregator) -> dict[str, Any]:
    """With a host's default settings. The index is free again while the replay runs."""
    with aggregator.index.current() as index:
        past = Past(index, aggregator.catalog.reader())
    return hook_replay.run(past, Settings(), aggregator.hosts.machines())


def _results(aggregator: Aggregator) -> list[case_run.Result]:
    with aggregator.index.current() as index:
        return case_run.run(index, aggregator.catalog.read, aggregator.redactor())


def _suspect(store: Store) -> int | None:
    """The cycle that has changed memory since the last save, if any."""
    latest = undo.latest(store)
    return latest if latest and latest > (store.get(_LAST_WRITE_SAVED) or 0) else None
