"""Proposals that wait for a person, and the note that shows them in the vault."""

import json
from dataclasses import asdict

from fleetmem.aggregator.dream import journal
from fleetmem.aggregator.dream.planning import Plan
from fleetmem.aggregator.memory import item_records
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import Store
from fleetmem.core import digests
from fleetmem.core.errors import FleetmemError
from fleetmem.core.notes import escape
from fleetmem.core.project import display_name

PATH = "Meta/review/proposals.md"
_INTRODUCTION = [
    "# Proposals",
    "",
    "Decide with `fleetmem review approve NUMBER` or `fleetmem review reject NUMBER`.",
    "This note is written again whenever the list changes.",
    "",
]


def hold(store: Store, plan: Plan) -> int | None:
    """Returns its number, or None if the same is waiting already or was rejected."""
    is_by_words = plan.digests and not (plan.flag and plan.removes)
    digest = plan.digests[0] if is_by_words else digests.of_value([plan.flag, plan.removes])
    added = store.execute(
        "INSERT OR IGNORE INTO dream_held VALUES (NULL, ?, ?, ?)",
        *(digest, json.dumps(sessions_of(plan)), _to_json(plan)),
    )
    return added.lastrowid if added.rowcount else None


def sessions_of(plan: Plan) -> list[str]:
    return [plan.session, *plan.sources, *plan.quoted]


def waiting(store: Store) -> dict[int, Plan]:
    rows = store.rows("SELECT number, plan FROM dream_held WHERE plan NOT NULL")
    return {number: _from_json(plan) for number, plan in rows}


def chosen(store: Store, numbers: list[int]) -> dict[int, Plan]:
    plans = waiting(store)
    if unknown := [number for number in numbers if number not in plans]:
        raise FleetmemError(
            f"No proposal {unknown[0]} is waiting.", "`fleetmem review` lists those that are."
        )
    return {number: plans[number] for number in numbers}


def drop(store: Store, number: int) -> None:
    store.execute("DELETE FROM dream_held WHERE number = ?", number)


def reject(store: Store, number: int, plan: Plan) -> None:
    """Only hashes stay, so that it is not proposed again."""
    with store.transaction():
        store.execute("UPDATE dream_held SET plan = NULL WHERE number = ?", number)
        store.execute_many(
            "REPLACE INTO dream_marks VALUES (?, ?, NULL)",
            [(digest, plan.session) for digest in plan.digests if not plan.flag],
        )


def described(plan: Plan) -> str:
    if check := plan.fields.get("check"):
        what = f"Check `{check}` on {plan.fields['machine']}"
        return f"{what} for {plan.confirms} “{plan.text}”, {plan.evidence}."
    if not (pattern := plan.fields.get("guard")):
        return journal.described(plan)
    where = f" on {machine}" if (machine := plan.fields.get("machine")) else ""
    where += f" in {display_name(project)}" if (project := plan.fields.get("project")) else ""
    return f"Guard `{pattern}`{where} for “{plan.text}”, {plan.evidence}."


def write_note(aggregator: Aggregator) -> None:
    with aggregator.store.lock:
        lines = [
            f"- **{number}.** {escape.inline(described(plan))}{_source(aggregator, plan)}"
            for number, plan in waiting(aggregator.store).items()
        ]
        text = "\n".join([*_INTRODUCTION, *lines, ""]) if lines else None
        item_records.erase_in_note(aggregator, PATH, lambda _: text)


def _source(aggregator: Aggregator, plan: Plan) -> str:
    if not plan.session:
        return ""
    return f" ({journal.link(aggregator.archive, aggregator.notes, plan.session)})"


def _to_json(plan: Plan) -> str:
    fields = asdict(plan)
    fields["marks"] = fields.pop("digests")  # its name in the store
    return json.dumps(fields)


def _from_json(text: str) -> Plan:
    fields = json.loads(text)
    return Plan(digests=fields.pop("marks"), **fields)
