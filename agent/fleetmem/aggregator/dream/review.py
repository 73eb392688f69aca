"""Proposals that wait for a person, and the note that shows them in the vault."""

from __future__ import annotations

import json
from dataclasses import asdict

from fleetmem.aggregator.dream import journal
from fleetmem.aggregator.dream.planning import Plan
from fleetmem.aggregator.memory.keeper import Keeper
from fleetmem.aggregator.service import Aggregator
from fleetmem.core import digests
from fleetmem.core.errors import FleetmemError
from fleetmem.core.notes import escape

PATH = "Meta/review/proposals.md"
_INTRODUCTION = [
    "# Proposals",
    "",
    "Decide with `fleetmem review approve NUMBER` or `fleetmem review reject NUMBER`.",
    "This note is written again whenever the list changes.",
    "",
]


def hold(aggregator: Aggregator, plan: Plan) -> int | None:
    """Returns its number, or None if the same is waiting already or was rejected."""
    is_new_item = plan.marks and not plan.flag
    mark = plan.marks[0] if is_new_item else digests.of_value([plan.flag, plan.removes])
    added = aggregator.store.execute(
        "INSERT OR IGNORE INTO dream_held VALUES (NULL, ?, ?, ?)",
        *(mark, json.dumps(sessions_of(plan)), json.dumps(asdict(plan))),
    )
    return added.lastrowid if added.rowcount else None


def sessions_of(plan: Plan) -> list[str]:
    return [plan.session, *plan.sources, *plan.quoted]


def waiting(aggregator: Aggregator) -> dict[int, Plan]:
    rows = aggregator.store.rows("SELECT number, plan FROM dream_held WHERE plan NOT NULL")
    return {number: Plan(**json.loads(plan)) for number, plan in rows}


def chosen(aggregator: Aggregator, numbers: list[int]) -> dict[int, Plan]:
    plans = waiting(aggregator)
    if unknown := [number for number in numbers if number not in plans]:
        raise FleetmemError(
            f"No proposal {unknown[0]} is waiting.", "`fleetmem review` lists those that are."
        )
    return {number: plans[number] for number in numbers}


def drop(aggregator: Aggregator, number: int) -> None:
    aggregator.store.execute("DELETE FROM dream_held WHERE number = ?", number)


def reject(aggregator: Aggregator, number: int, plan: Plan) -> None:
    """Only hashes stay, so that it is not proposed again."""
    with aggregator.store.transaction():
        aggregator.store.execute("UPDATE dream_held SET plan = NULL WHERE number = ?", number)
        aggregator.store.execute_many(
            "REPLACE INTO dream_marks VALUES (?, ?, NULL)",
            [(mark, plan.session) for mark in plan.marks if not plan.flag],
        )


def write_note(aggregator: Aggregator) -> None:
    with aggregator.store.lock:
        lines = [
            f"- **{number}.** {escape.inline(journal.described(plan))} "
            f"({journal.link(aggregator, plan.session)})"
            for number, plan in waiting(aggregator).items()
        ]
        text = "\n".join([*_INTRODUCTION, *lines, ""]) if lines else None
        Keeper(aggregator).edit_note(PATH, lambda _: text)
