"""Erases forgotten sessions and scrubbed secrets from the dream's tables and notes."""

import json
from typing import Any

from fleetmem.aggregator.dream import journal, review
from fleetmem.aggregator.memory import item_records
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import Store, ledger
from fleetmem.core.memory.erased import Erased
from fleetmem.core.memory.erasing import Eraser

_JSON_COLUMNS = (("dream_held", "plan"), ("dream_writes", "old"))
_TEXT_COLUMNS = (("dream_cycles", "problem"), ("dream_progress", "error"))


def erase(aggregator: Aggregator, eraser: Eraser) -> None:
    """For a scrubbed secret, or the words of a forgotten item."""
    _erase_rows(aggregator.store, eraser)
    if aggregator.vault.is_available():  # if not, the screen sees to these when it is back
        for path in journal.paths(aggregator.vault):
            item_records.erase_in_note(aggregator, path, lambda t: t and journal.erased(t, eraser))
        review.write_note(aggregator)


def forget_items(store: Store, erased: Erased) -> None:
    """By their ids, which is all that the ledger knows of them."""
    for row, item_id in store.rows("SELECT id, subject FROM dream_writes WHERE action = 'retire'"):
        if erased.has_item_id(item_id):
            store.execute("DELETE FROM dream_writes WHERE id = ?", row)
    for number, plan in review.waiting(store).items():
        if any(map(erased.has_item_id, [*plan.removes, plan.confirms])):
            review.drop(store, number)


def _erase_rows(store: Store, eraser: Eraser) -> None:
    with store.transaction():
        for table, column in (*_JSON_COLUMNS, *_TEXT_COLUMNS):
            is_json = (table, column) in _JSON_COLUMNS
            for row, text in store.rows(
                f"SELECT rowid, {column} FROM {table} WHERE {column} != ''"
            ):
                erased = json.dumps(_erased(json.loads(text), eraser)) if is_json else eraser(text)
                if erased != text and table == "dream_held":
                    store.execute("DELETE FROM dream_held WHERE rowid = ?", row)
                elif erased != text:
                    store.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", erased, row)


def forget_sessions(aggregator: Aggregator) -> None:
    """Whatever the ledger names, so this also serves after a restore."""
    store = aggregator.store
    with store.lock:
        digests = set(aggregator.ledger.digests(ledger.SESSION))
        with store.transaction():
            for table in ("dream_held", "dream_writes"):
                for row, sessions in store.rows(f"SELECT rowid, sessions FROM {table}"):
                    if not digests.isdisjoint(map(ledger.digest_of, json.loads(sessions))):
                        store.execute(f"DELETE FROM {table} WHERE rowid = ?", row)
                        aggregator.note_erasure()
            for table in ("dream_progress", "dream_marks"):
                store.execute(
                    f"DELETE FROM {table} WHERE session NOT IN (SELECT identity FROM sessions)"
                )
        if digests and aggregator.vault.is_available():
            for path in journal.paths(aggregator.vault):
                item_records.screen_again(aggregator, path)
                if item_records.erase_in_note(aggregator, path, lambda text: text):
                    aggregator.note_erasure()
            review.write_note(aggregator)


def _erased(value: Any, eraser: Eraser) -> Any:
    if isinstance(value, dict):
        return {name: _erased(each, eraser) for name, each in value.items()}
    if isinstance(value, list):
        return [_erased(each, eraser) for each in value]
    return eraser(value) if isinstance(value, str) else value
