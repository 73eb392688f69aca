"""Reverses what a cycle wrote, and keeps whatever was written or edited since."""

from __future__ import annotations

import json
import sqlite3
from functools import partial
from typing import Any

from fleetmem.aggregator.dream import journal, splices
from fleetmem.aggregator.memory.keeper import Keeper
from fleetmem.aggregator.service import Aggregator
from fleetmem.core import times
from fleetmem.core.errors import FleetmemError
from fleetmem.core.memory.versions import version_of


def latest(aggregator: Aggregator) -> int | None:
    """The last cycle that changed memory and is not undone."""
    query = "SELECT max(cycle) FROM dream_writes WHERE action != 'summary'"
    number: int | None = aggregator.store.value(query)
    return number


def undo(aggregator: Aggregator, number: int | None) -> dict[str, Any]:
    store = aggregator.store
    done: dict[str, list[str]] = {"add": [], "retire": [], "summary": [], "kept": []}
    with store.lock:
        number = number or latest(aggregator)
        writes = store.rows("SELECT * FROM dream_writes WHERE cycle = ? ORDER BY id DESC", number)
        if not writes:
            raise FleetmemError(
                f"Cycle #{number} changed nothing, or is undone already."
                if number
                else "No cycle has changed memory.",
                f"{journal.PATH} lists the cycles.",
            )
        for write in writes:
            done[write["action"] if _reverse(aggregator, write) else "kept"].append(
                write["subject"]
            )
            store.execute("DELETE FROM dream_writes WHERE id = ?", write["id"])
        store.execute("UPDATE dream_cycles SET undone_at = ? WHERE number = ?", times.now(), number)
        removed, restored = done["add"], done["retire"]
        kept = [name for name in done["kept"] if ":" not in name]
        lines = [f"- Undone: {journal.now()}"]
        for label, ids in (("Removed", removed), ("Restored", restored), ("Edited since", kept)):
            lines += [f"- {label}: {', '.join(ids)}"] if ids else []
        journal.append(aggregator, lines, heading=f"Undo of cycle {number}")
    aggregator.publish()
    return {"cycle": number, "removed": removed, "restored": restored, "kept": kept}


def _reverse(aggregator: Aggregator, write: sqlite3.Row) -> bool:
    subject, old, place = write["subject"], json.loads(write["old"]), json.loads(write["place"])
    if write["action"] == "summary":
        session = aggregator.archive.get(subject)
        is_unchanged = bool(session and version_of(session.summary or "") == place)
        if is_unchanged:
            aggregator.archive.set_summary(subject, old)
        return is_unchanged
    splice = splices.Splice(*place)
    if write["action"] == "add":
        edit = partial(splices.without_added, splice, item_id=subject)
    else:
        edit = partial(splices.with_retired, splice, item_id=subject, lines=old)
    return Keeper(aggregator).edit_note(splice.path, edit)
