"""Erases secrets from the sessions in the store, and digests their notes to be written again."""

import json
from typing import Any

from pydantic_core import from_json

from fleetmem.aggregator.archive import headers
from fleetmem.aggregator.archive.archive import Archive
from fleetmem.aggregator.archive.events import replace_events
from fleetmem.aggregator.archive.model import RECAP
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import Store
from fleetmem.core.memory import erasing
from fleetmem.core.memory.erasing import Eraser

_EVENT_TEXTS = ("text", "error", "path", "name", "question")
_HEADER_TEXTS = ("title", "preview", "cwd", "branch", "model")
_EVENTS_AT_ONCE = 2000  # hosts get their turn at the store in between
# Columns that hold words of a session, or a note's name, besides the sessions' own.
_OTHER_TEXTS = {"hosts": "report", "changes": "receipt"}


def scrub_sessions(aggregator: Aggregator, erase: Eraser) -> set[str]:
    """Returns the identities of the sessions that changed."""
    store = aggregator.store
    changed = _scrub_events(aggregator, erase)
    with store.transaction():
        for copy, identity, text in store.rows("SELECT id, identity, header FROM copies"):
            if header := _erased(json.loads(text), _HEADER_TEXTS, erase):
                headers.save_header(store, copy, header)
                headers.merge_copies(store, identity)
                changed.add(_put_out_of_date(aggregator.archive, identity))
        for column in RECAP:
            for identity, text in store.rows(f"SELECT identity, {column} FROM sessions"):
                if text and erase(text) != text:
                    aggregator.archive.set_recap(identity, column, erase(text))
                    changed.add(_put_out_of_date(aggregator.archive, identity))
    return changed


def count_sessions(store: Store, erase: Eraser) -> int:
    """Those that `scrub_sessions` would change."""
    copies = store.rows(
        f"""SELECT copies.id, identity, header, {", ".join(RECAP)}
            FROM copies JOIN sessions USING (identity)"""
    )
    holding = set()
    for copy, identity, header, *recap in copies:
        events = map(from_json, store.column("SELECT data FROM events WHERE copy = ?", copy))
        described = json.loads(header) | dict(zip(RECAP, recap, strict=True))
        if _erased(described, (*_HEADER_TEXTS, *RECAP), erase) or any(
            _erased(event, _EVENT_TEXTS, erase) for event in events
        ):
            holding.add(identity)
    return len(holding)


def scrub_records(store: Store, erase: Eraser) -> None:
    with store.transaction():
        for table, column in _OTHER_TEXTS.items():
            for key, text in store.rows(f"SELECT id, {column} FROM {table} WHERE {column} != ''"):
                record = json.loads(text)
                if (erased := erasing.within(record, erase)) != record:
                    query = f"UPDATE {table} SET {column} = ? WHERE id = ?"
                    store.execute(query, json.dumps(erased), key)


def columns_holding(store: Store, secret: str) -> list[str]:
    """The last check, of every table: also those that no eraser knows."""
    columns = store.rows(
        """SELECT t.name, c.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c
           WHERE t.type = 'table' AND c.type = 'TEXT'"""
    )
    return [
        f"the store's {table}.{column}"
        for table, column in columns
        if store.value(f'SELECT 1 FROM "{table}" WHERE instr("{column}", ?) LIMIT 1', secret)
    ]


def _scrub_events(aggregator: Aggregator, erase: Eraser) -> set[str]:
    store, last = aggregator.store, 0
    changed: set[str] = set()
    query = """SELECT events.rowid, copy, identity, data FROM events JOIN copies ON copy = copies.id
               WHERE events.rowid > ? ORDER BY 1 LIMIT ?"""
    while True:
        with store.transaction():
            rows = store.rows(query, last, _EVENTS_AT_ONCE)
            for _, copy, identity, data in rows:
                if event := _erased(from_json(data), _EVENT_TEXTS, erase):
                    changed.add(_put_out_of_date(aggregator.archive, identity))
                    replace_events(store, copy, [event])
        if not rows:
            return changed
        last = rows[-1][0]


def _erased(record: Any, fields: tuple[str, ...], erase: Eraser) -> Any:
    """None if nothing had to go."""
    erased = record | {name: erase(record[name]) for name in fields if record.get(name)}
    return None if erased == record else erased


def _put_out_of_date(archive: Archive, identity: str) -> str:
    session = archive.get(identity)
    assert session
    archive.refresh_and_rename(session)
    return identity
