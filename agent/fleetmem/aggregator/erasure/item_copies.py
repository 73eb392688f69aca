"""Erases forgotten items from wherever they were copied to or quoted."""

from collections import defaultdict

from fleetmem.aggregator.erasure import dream_records
from fleetmem.aggregator.memory import item_records, native, old_versions
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.sessions.delete import is_forgotten_project
from fleetmem.aggregator.store import ledger
from fleetmem.aggregator.vault.screen import Screen
from fleetmem.core.memory.erased import key_of, words_digest
from fleetmem.core.memory.item import Item
from fleetmem.core.notes import escape

_FORGOTTEN = "(forgotten)"
_SHORTEST_QUOTE = 12  # fewer characters could be part of anything but its own record


def erase_items(aggregator: Aggregator, items: list[Item], at: float) -> None:
    """Their bullets go when their notes are next edited or looked at, and reach nobody meanwhile.

    The ledger comes last: until then, a crash leaves them there to be forgotten again.
    """
    store, keys = aggregator.store, set(map(key_of, items))

    def erase(text: str) -> str:
        for item in items:
            if len(item.text) >= _SHORTEST_QUOTE or item.id in text:
                for spelling in (escape.inline(item.text), item.text):
                    text = text.replace(spelling, _FORGOTTEN)
        return text

    screen = aggregator.screen(also_forgotten=keys)
    dream_records.forget_items(store, screen.erased)
    dream_records.erase(aggregator, erase)
    with store.transaction():
        _clean_earlier_texts(aggregator, screen)
        for item in items:
            words = words_digest(item.text)
            aggregator.ledger.add(ledger.FORGOTTEN, key_of(item))
            aggregator.ledger.add(ledger.ITEM, words)
            store.execute("REPLACE INTO forgotten_items VALUES (?, ?)", words, at)
            for table, column in (
                ("given", "item"),
                ("item_sources", "item"),
                ("written_items", "id"),
            ):
                store.execute(f"DELETE FROM {table} WHERE {column} = ?", item.id)
        for path in {item.path for item in items}:
            item_records.screen_again(aggregator, path)
        if projects := {item.owner for item in items if item.keeper}:
            native.enforce_ledger(aggregator, projects)
        aggregator.note_erasure()


def enforce_ledger(aggregator: Aggregator) -> None:
    """After a restore, memory and its history may hold what was erased since the backup."""
    screen = aggregator.screen()
    drop_history_of_forgotten_projects(aggregator)
    _clean_earlier_texts(aggregator, screen)
    native.enforce_ledger(aggregator)
    dream_records.forget_items(aggregator.store, screen.erased)
    _clean_summaries(aggregator, screen)
    item_records.screen_again(aggregator)
    aggregator.note_erasure()


def _clean_summaries(aggregator: Aggregator, screen: Screen) -> None:
    """The vault may be gone, and then no look at its notes replaces these."""
    store, erased = aggregator.store, screen.erased
    for item_id, mark, summary in store.rows("SELECT id, mark, summary FROM seen_items"):
        is_gone = erased.has_item_id(item_id) or aggregator.ledger.holds(ledger.ITEM, mark)
        cleaned = None if is_gone else summary and erased.erase_secrets(summary)
        if cleaned != summary:
            store.execute("UPDATE seen_items SET summary = ? WHERE mark = ?", cleaned, mark)
            store.execute("DELETE FROM seen_checks WHERE id = ?", item_id)


def drop_history_of_forgotten_projects(aggregator: Aggregator) -> None:
    for note in aggregator.history.notes():
        if is_forgotten_project(aggregator.ledger, note.project):
            aggregator.history.drop(note)


def _clean_earlier_texts(aggregator: Aggregator, screen: Screen) -> None:
    projects = defaultdict(list)  # two without a folder may have the same usual one
    for note in aggregator.history.notes():
        projects[aggregator.history.path_of(note)].append(note.project)

    def clean(path: str, text: str) -> tuple[str, str]:
        cleaned = text
        for project in projects.get(path, [""]):
            cleaned = screen.clean(path, cleaned, project)
        if cleaned != text:
            item_records.screen_again(aggregator, path)
        return path, cleaned

    old_versions.rewrite(aggregator, clean)
