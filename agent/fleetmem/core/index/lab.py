"""What the index knows of machines: their logbook, the items about them, and what is failing."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from fleetmem.core import machines
from fleetmem.core.index.catalog import ITEM_COLUMNS, NOT_KEPT_BY, placeholders, to_item
from fleetmem.core.index.text import storable
from fleetmem.core.memory.item import Item
from fleetmem.core.notes.patterns import pattern

if TYPE_CHECKING:
    from fleetmem.core.notes.logbook_note import Entry

_FAILING = "failing"  # in the table `meta`


def logbook(
    db: sqlite3.Connection, names: Collection[str], since: str, with_looks: bool, limit: int | None
) -> list[Entry]:
    from fleetmem.core.notes.logbook_note import Entry  # every sync loads this module, for less

    wanted = [storable(name) for name in names]
    among = f"AND plain_name IN ({placeholders(wanted)})" if wanted else ""
    rows = db.execute(
        f"""SELECT {", ".join(Entry._fields)} FROM logbook
        WHERE at >= ? AND (is_change OR ?) {among}
        ORDER BY at DESC, (SELECT part FROM notes WHERE id = note) DESC, rowid DESC LIMIT ?""",
        (since, with_looks, *wanted, -1 if limit is None else limit),
    )
    return [
        entry._replace(
            failed=None if entry.failed is None else bool(entry.failed),
            is_change=bool(entry.is_change),
        )
        for entry in map(Entry._make, rows)
    ]


def items_about(
    db: sqlite3.Connection, names: Collection[str], project: str | None, not_kept_by: str | None
) -> list[Item]:
    """Those stored on the machine, or on none but naming it. Newest first."""
    wanted = [storable(name) for name in names]
    rows = db.execute(
        f"""SELECT {ITEM_COLUMNS} FROM items WHERE {NOT_KEPT_BY} AND scope != 'session'
        AND (scope != 'project' OR owner = ?)
        AND (machine != ''{" OR instr(lower(text), ?)" * len(wanted)})
        ORDER BY date DESC, first_line DESC""",
        (not_kept_by, project, *wanted),
    )
    return [item for item in map(to_item, rows) if _is_about(item, names)]


def _is_about(item: Item, names: Collection[str]) -> bool:
    words = [item.machine] if item.machine else pattern(r"\w(?:[\w.-]*\w)?").findall(item.text)
    return any(machines.plain(word) in names for word in words)


def failing(db: sqlite3.Connection, names: Collection[str]) -> list[list[str]]:
    """Each probe's name, its detail, and since when it fails."""
    row = db.execute("SELECT value FROM meta WHERE key = ?", (_FAILING,)).fetchone()
    by_host = json.loads(row[0]) if row else {}
    return [probe for host in by_host if machines.plain(host) in names for probe in by_host[host]]


def set_status(db: sqlite3.Connection, status: Mapping[str, Any]) -> None:
    """Only what differs is written, since every sync calls this."""
    verdicts, said = status.get("verdicts") or {}, json.dumps(status.get(_FAILING) or {})
    for item_id, verdict in db.execute(
        "SELECT id, verdict FROM items WHERE checks != ''"
    ).fetchall():
        if verdicts.get(item_id, "") != verdict:
            query = "UPDATE items SET verdict = ? WHERE id = ? AND checks != ''"
            db.execute(query, (verdicts.get(item_id, ""), item_id))
    if not db.execute(
        "SELECT 1 FROM meta WHERE key = ? AND value = ?", (_FAILING, said)
    ).fetchone():
        db.execute("REPLACE INTO meta VALUES (?, ?)", (_FAILING, said))
