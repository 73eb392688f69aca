"""`fleetmem dream` and `fleetmem review`."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from fleetmem.aggregator.dream import approval, cycle, journal, progress, review, status, undo
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.vault import subjects


def run(aggregator: Aggregator, overrides: dict[str, Any], dry_run: bool) -> dict[str, Any]:
    settings = aggregator.settings.dream.overridden(overrides)
    return asdict((cycle.rehearse if dry_run else cycle.run)(aggregator, settings))


def standing(aggregator: Aggregator) -> dict[str, Any]:
    return status.current(aggregator)._asdict()


def reverse(aggregator: Aggregator, number: int | None) -> dict[str, Any]:
    with cycle.exclusively():
        return undo.undo(aggregator, number)


def retry(aggregator: Aggregator) -> int:
    count = len(progress.set_aside(aggregator.store))
    progress.retry(aggregator.store)
    return count


def held(aggregator: Aggregator) -> list[dict[str, Any]]:
    return [
        {
            "number": number,
            "what": journal.described(plan),
            "flag": plan.flag,
            "note": aggregator.notes.path_of(subjects.session(plan.session)),
        }
        for number, plan in review.waiting(aggregator).items()
    ]


def approve(aggregator: Aggregator, numbers: list[int]) -> list[str]:
    with cycle.exclusively(), aggregator.store.lock:
        outcomes = approval.approve(aggregator, review.chosen(aggregator, numbers))
        review.write_note(aggregator)
    aggregator.publish()
    return outcomes


def reject(aggregator: Aggregator, numbers: list[int]) -> None:
    with aggregator.store.lock:
        aggregator.vault.require()
        for number, plan in review.chosen(aggregator, numbers).items():
            review.reject(aggregator, number, plan)
        review.write_note(aggregator)
