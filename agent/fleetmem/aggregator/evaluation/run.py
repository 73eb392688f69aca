"""Runs the eval cases or a replay on the vault, saves the score, and alerts on a regression."""

from typing import Any

from fleetmem.aggregator.dream import undo
from fleetmem.aggregator.evaluation import status
from fleetmem.aggregator.health import alerts
from fleetmem.aggregator.memory.nightly_writer import NightlyWriter
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import Store
from fleetmem.core import times
from fleetmem.core.evaluation import cases, outcome, scorecard
from fleetmem.core.evaluation import run as case_run
from fleetmem.core.index.past import Past
from fleetmem.host.recall import replay as hook_replay
from fleetmem.host.settings import Settings

_LAST_WRITE_SAVED = "eval_after_cycle"  # the last cycle to change memory before the last save


def evaluate(aggregator: Aggregator) -> dict[str, Any]:
    results = _results(aggregator)
    row = scorecard.row_of(results, aggregator.vault.read(scorecard.PATH), times.now())
    return outcome.of(results, row, _to_undo(_suspects(aggregator.store, results), row))


def save(aggregator: Aggregator) -> dict[str, Any]:
    results = _results(aggregator)
    with aggregator.store.lock:
        row = scorecard.row_of(results, aggregator.vault.read(scorecard.PATH), times.now())
        suspects = _suspects(aggregator.store, results)
        found = outcome.of(results, row, _to_undo(suspects, row))
        if row.regressed:
            NightlyWriter(aggregator).log(found["regression"], by="eval")
        NightlyWriter(aggregator).edit_note(
            scorecard.PATH, lambda t: scorecard.added(t, row, results)
        )
        aggregator.store.set(status.SUSPECTS, suspects)
        aggregator.store.set(_LAST_WRITE_SAVED, undo.latest(aggregator.store))
    if row.regressed:
        alerts.announce(
            aggregator.health,
            aggregator.settings.alerts,
            "fleetmem: memory has regressed",
            found["regression"],
        )
    return found


def note_failing(aggregator: Aggregator) -> None:
    """Call it before a cycle writes, so that it is not blamed for what fails already."""
    with aggregator.index.current() as index:
        results = case_run.of_recall(index, aggregator.catalog.read)
    with aggregator.store.lock:
        aggregator.store.set(status.SUSPECTS, _suspects(aggregator.store, results))


def replay(aggregator: Aggregator) -> dict[str, Any]:
    """With a host's default settings. The index is free again while the replay runs."""
    with aggregator.index.current() as index:
        past = Past(index, aggregator.catalog.reader())
    return hook_replay.run(past, Settings(), aggregator.hosts.machines())


def _results(aggregator: Aggregator) -> list[case_run.Result]:
    with aggregator.index.current() as index:
        return case_run.run(index, aggregator.catalog.read, aggregator.redactor())


def _suspects(store: Store, results: list[case_run.Result]) -> dict[str, int | None]:
    """A case that newly fails is laid to the cycle that changed memory since the last save."""
    latest, known = undo.latest(store), store.get(status.SUSPECTS) or {}
    suspect = latest if latest and latest > (store.get(_LAST_WRITE_SAVED) or 0) else None
    failing = {result.id for result in results if result.faults}
    failing.discard(cases.REDACTION)  # what a cycle writes is redacted
    return {case: known.get(case, suspect) for case in failing}


def _to_undo(suspects: dict[str, int | None], row: scorecard.Row) -> int | None:
    return max(filter(None, map(suspects.get, row.regressed)), default=None)
