"""Starts cycles, one at a time, and reports how the last ones went."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from fleetmem.aggregator.dream import journal, progress, schedule
from fleetmem.aggregator.locks import Locks
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.settings.dream import HEURISTIC
from fleetmem.aggregator.store import Store
from fleetmem.aggregator.vault.disk import Vault
from fleetmem.core import times
from fleetmem.core.errors import FleetmemError

APPROVAL = "review"  # stands for the engine of a cycle that only wrote what a person approved
_WHAT_A_MODEL_ADDS = (
    "With a model, the night would also keep root causes, conventions, decisions and lessons from "
    "your corrections, with cues to recall them by, and give each session a title, an outcome and "
    "a summary. `fleetmem dream setup` tries one, and says what it would cost."
)
_GRACE = timedelta(hours=2)
_RUN_NOW = "Look at the aggregator's log, then run `fleetmem dream`."


class Status(NamedTuple):
    engine: str  # the one that is configured
    last_run_at: str | None
    last_dream_at: str | None  # of the last run that had something to replay
    cycle: int | None
    tokens: int
    cost: float
    replayed: int
    pending: int
    set_aside: list[dict[str, str]]
    held: int
    running: bool
    problem: str  # empty when all is well
    remedy: str
    hint: str  # what a model would add; empty once there is one


def current(aggregator: Aggregator) -> Status:
    store, engine = aggregator.store, aggregator.settings.dream.chosen_engine
    recent = cycles(store, 1)
    ended = "SELECT * FROM dream_cycles WHERE engine != ? AND finished_at NOT NULL"
    last = dict(store.row(f"{ended} ORDER BY number DESC LIMIT 1", APPROVAL) or {})
    aside = [
        {"session": session.id, "topic": session.topic, "error": error}
        for identity, error in progress.set_aside(store)
        if (session := aggregator.archive.get(identity))
    ]
    return Status(
        engine,
        store.value("SELECT max(finished_at) FROM dream_cycles WHERE engine != ?", APPROVAL),
        store.value("SELECT max(finished_at) FROM dream_cycles WHERE replayed"),
        last.get("number"),
        last.get("tokens", 0),
        last.get("cost", 0),
        last.get("replayed", 0),
        progress.Progress(store, engine).count_pending(),
        aside,
        store.value("SELECT count(plan) FROM dream_held"),
        aggregator.locks.dreaming.locked(),
        *_problem(aggregator, recent, last),
        hint_for(engine),
    )


def hint_for(engine: str) -> str:
    return _WHAT_A_MODEL_ADDS if engine == HEURISTIC else ""


def cycles(store: Store, limit: int) -> list[dict[str, Any]]:
    """Newest first."""
    query = "SELECT * FROM dream_cycles WHERE engine != ? ORDER BY number DESC LIMIT ?"
    return [dict(row) for row in store.rows(query, APPROVAL, limit)]


def is_running(aggregator: Aggregator, number: int) -> bool:
    unended = [cycle["number"] for cycle in cycles(aggregator.store, 1) if not cycle["finished_at"]]
    return number in unended and aggregator.locks.dreaming.locked()


def _problem(
    aggregator: Aggregator, recent: list[dict[str, Any]], last: dict[str, Any]
) -> tuple[str, str]:
    if recent and not recent[0]["finished_at"] and not aggregator.locks.dreaming.locked():
        return f"Cycle #{recent[0]['number']} was cut short.", _RUN_NOW
    if last.get("problem"):
        return f"Cycle #{last['number']}: {last['problem']}", last["remedy"]
    night, a_while_ago = schedule.load(aggregator.store), datetime.now(UTC) - _GRACE
    ran_lately = recent and datetime.fromisoformat(recent[0]["started_at"]) > a_while_ago
    is_late = night and schedule.is_due(aggregator.settings.dream, a_while_ago, night)
    if night and is_late and not ran_lately:
        return f"No nightly run has ended since {night.date}.", _RUN_NOW
    return "", ""


@contextmanager
def exclusively(locks: Locks) -> Iterator[None]:
    if not locks.dreaming.acquire(blocking=False):
        raise FleetmemError("A cycle is running.", "Wait for it; `fleetmem dream status` shows it.")
    try:
        yield
    finally:
        locks.dreaming.release()


def begin(store: Store, vault: Vault, engine: str) -> int:
    """Returns the new cycle's number."""
    with store.lock:
        last = store.value("SELECT max(number) FROM dream_cycles") or 0
        with suppress(FleetmemError, OSError):  # the dream will say what is wrong with the vault
            last = max(last, journal.last_number(vault))
        query = "INSERT INTO dream_cycles (number, engine, started_at) VALUES (?, ?, ?)"
        store.execute(query, last + 1, engine, times.now())
    return int(last + 1)
