"""Records each state of a memory note: its items, its history, and what left it."""

import re
from collections.abc import Iterator

from fleetmem.aggregator.memory import losses
from fleetmem.aggregator.memory.losses import BY_AGENT, BY_EDIT, BY_NEW_VAULT
from fleetmem.aggregator.memory.note_diff import Diff
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import Store, ledger
from fleetmem.aggregator.vault import subjects
from fleetmem.aggregator.vault.disk import Change, Vault
from fleetmem.aggregator.vault.project_folders import ProjectFolders, project_at
from fleetmem.aggregator.vault.sharing import is_dream_note
from fleetmem.core import digests, vault_paths
from fleetmem.core.memory import guarded, items, native
from fleetmem.core.memory.item import Item
from fleetmem.core.memory.private import Masked
from fleetmem.core.notes import properties
from fleetmem.core.session import shorten

NEWS = "memory_news"  # in the store: rises whenever hosts should sync
_SUMMARY_CHARS = 140
_CHECK = re.compile(r"(?i)checks?[*_]* ?:")
_PROJECT_NEWS = ("/tasks.md", "/journal.md")


def items_in(store: Store, path: str, text: str | None, bullets_only: bool = False) -> list[Item]:
    project = project_at(store, path)
    if not project and items.scope_of(path) is None and not items.is_native(text or ""):
        return []
    return items.parse(path, text or "", project, bullets_only)


def note_of_item(aggregator: Aggregator, item_id: str) -> str | None:
    """Only memory's own bullets are recorded, so any other item is looked for in the notes."""
    store = aggregator.store
    if path := store.value("SELECT path FROM seen_items WHERE id = ? ORDER BY path", item_id):
        return str(path)
    read = aggregator.catalog.reader()
    seen = store.column("SELECT path FROM seen_notes ORDER BY path")
    natives = store.column("SELECT path FROM notes WHERE subject LIKE 'native:%'")  # if moved
    natives = sorted({*filter(native.is_in_folder, seen), *natives})
    for path in (*filter(items.scope_of, seen), *filter(aggregator.catalog.holds, natives)):
        if any(item.id == item_id for item in items_in(store, path, read(path))):
            return str(path)
    return None


def notes_with_items(store: Store) -> list[str]:
    return store.column("SELECT DISTINCT path FROM seen_items ORDER BY path")


def guarded_items(aggregator: Aggregator) -> list[Item]:
    store, read = aggregator.store, aggregator.catalog.reader()
    paths = filter(items.scope_of, store.column("SELECT path FROM seen_notes"))
    return [
        item
        for path in {*paths, *notes_with_items(store)}
        for item in guarded.items_in(path, read(path), project_at(store, path))
    ]


def changed_notes(aggregator: Aggregator) -> list[str]:
    """Looks at the vault, and raises if it is not there."""
    changed = []
    for folder in _watched(aggregator.vault, aggregator.projects):
        aggregator.catalog.refresh(folder)
        query = "SELECT path, {} FROM {} WHERE path > ? AND path < ? AND digest IS NOT NULL"
        now, before = (
            set(map(tuple, aggregator.store.rows(query.format(*place), f"{folder}/", f"{folder}0")))
            for place in (("source", "files"), ("digest", "seen_notes"))
        )
        # A note that cannot be read is still there, so its items do not count as deleted.
        changed += sorted({path for path, _ in now ^ before} - aggregator.catalog.left_out().keys())
    return changed


def _watched(vault: Vault, projects: ProjectFolders) -> Iterator[str]:
    """Lazily, since the look at the first finds the projects that moved."""
    tops = vault_paths.META, vault.layout.projects
    yield from tops
    for folder in projects.folders().values():
        if not any(vault_paths.is_inside(folder, top) for top in tops):
            yield folder


def record(
    aggregator: Aggregator,
    path: str,
    text: str | None,
    cause: str | None,
    before: str | None = None,
) -> None:
    """Take note of a note's present text, which must have passed the screen.

    With no `cause`, whatever left was meant to, and is not kept. Only our own edits give `before`.
    """
    store = aggregator.store
    digest = None if text is None else digests.of_bytes(text.encode())
    recorded = store.value("SELECT digest FROM seen_notes WHERE path = ?", path)
    if digest == recorded and cause != BY_NEW_VAULT:
        return
    with store.transaction():
        store.execute("DELETE FROM seen_notes WHERE path = ?", path)
        if digest:
            store.execute("INSERT INTO seen_notes VALUES (?, ?)", path, digest)
        project = project_at(store, path)
        if project and not aggregator.notes.subject_at(path):
            aggregator.publish_queue.add(subjects.project(project))
        is_news = bool(project and path.lower().endswith(_PROJECT_NEWS))
        had_items = store.value("SELECT 1 FROM seen_items WHERE path = ?", path)
        is_known = text is not None or had_items or aggregator.history.find(path)
        if is_known and has_history(aggregator, path, text):
            is_news |= _record_change(aggregator, path, text, cause, before)
        if is_news:
            announce(store)


def has_history(aggregator: Aggregator, path: str, text: str | None) -> bool:
    """All notes of Meta/ and the projects do, but for those that are generated or the dream's."""
    is_generated = aggregator.notes.subject_at(path) or "fleetmem_id" in properties.read(text or "")
    if is_generated or is_dream_note(path) or vault_paths.is_conflict_copy(path):
        return False
    tops = vault_paths.META, aggregator.vault.layout.projects
    is_watched = any(vault_paths.is_inside(path, top) for top in tops)
    return is_watched or project_at(aggregator.store, path) is not None


def _record_change(
    aggregator: Aggregator, path: str, text: str | None, cause: str | None, before: str | None
) -> bool:
    """Returns whether its items changed."""
    note = aggregator.history.note_at(path)
    old = aggregator.history.latest(note) if before is None else before
    aggregator.history.save(note, text)
    is_quick = before is not None and cause != BY_AGENT
    diff = Diff(path, note.project or None, old or "", text or "", is_quick)
    accidents = losses.record(aggregator, note, old, text, diff, cause)
    if diff.made_private:
        aggregator.note_erasure()  # indexes may still have it in their free pages
    gone, has_changed = _record_items(aggregator, path, diff)
    for words in gone - accidents if cause == BY_EDIT else ():
        if not is_present(aggregator.store, words):
            aggregator.ledger.add(ledger.ITEM, words)  # so that it is not learned again
    checked = items_with_checks(aggregator.store, path, text)
    has_changed |= aggregator.fact_checks.note_items(path, checked)
    return has_changed or guarded.differ(path, old, text)


def items_with_checks(store: Store, path: str, text: str | None) -> list[Item]:
    """Most notes have none, and are not parsed."""
    if not text or not _CHECK.search(text):
        return []
    return [item for item in items_in(store, path, Masked(text).text) if item.checks]


def _record_items(aggregator: Aggregator, path: str, diff: Diff) -> tuple[set[str], bool]:
    """Returns the digests of the words that went, and whether any item changed."""
    store = aggregator.store
    now = {(part.item.id, part.words): part.item for part in diff.new if part.item}
    if diff.is_whole:
        rows = store.rows("DELETE FROM seen_items WHERE path = ? RETURNING id, mark, day", path)
        before = {(item_id, words): day for item_id, words, day in rows}
    else:
        before = {(part.item.id, part.words): part.item.date for part in diff.old if part.item}
    dated = before.items() ^ {key: item.date for key, item in now.items()}.items()
    aggregator.publish_queue.add(*{subjects.day(day) for _, day in dated if day})
    store.execute_many(
        "REPLACE INTO seen_items VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (path, *key, i.category, i.date, i.first_line, _summary(i), i.id_written)
            for key, i in now.items()
        ],
    )
    return {words for _, words in before.keys() - now.keys()}, before.keys() != now.keys()


def _summary(item: Item) -> str | None:
    return shorten(item.text, _SUMMARY_CHARS) if item.scope != "session" else None


def is_present(store: Store, digest: str) -> bool:
    return bool(store.value("SELECT 1 FROM seen_items WHERE mark = ?", digest))


def announce(store: Store) -> None:
    with store.transaction():
        store.set(NEWS, (store.get(NEWS) or 0) + 1)


def edit_note(aggregator: Aggregator, path: str, edit: Change, cause: str | None = None) -> bool:
    """Our own edit of a note, as others see it: its private regions are hidden, and stay."""

    def masked_edit(text: str | None) -> str | None:
        if text is None:
            return edit(None)
        note = Masked(text)
        edited = edit(note.text)
        if edited == note.text:
            return text
        return note.unmask(edited) if edited is not None else note.unmask("") or None

    return edit_whole_note(aggregator, path, masked_edit, cause)


def edit_whole_note(
    aggregator: Aggregator, path: str, edit: Change, cause: str | None = None
) -> bool:
    """Re-checked, atomic, flushed and recorded. Returns whether the file changed."""
    screen = aggregator.screen()
    before: str | None = None
    after: str | None = None

    def after_recording(text: str | None) -> str | None:
        nonlocal before, after
        before = text and screen.clean_unless_recorded(path, text)
        record(aggregator, path, before, BY_EDIT)
        after = edit(before)
        if cause == BY_AGENT:
            after = after and screen.clean(path, after)
        return after

    with aggregator.store.lock:
        aggregator.vault.require()
        written = aggregator.vault.update(path, after_recording)
        aggregator.vault.flush()
        record(aggregator, path, after, cause, before or "")
    return written


def screen_and_record(aggregator: Aggregator, path: str) -> None:
    """Take what was erased out of a note, and record the rest."""
    edit_whole_note(aggregator, path, lambda text: text)


def erase_in_note(aggregator: Aggregator, path: str, edit: Change) -> bool:
    """As `edit_whole_note`, but passes over a note that does not decode. The erasure names it."""
    try:
        return edit_whole_note(aggregator, path, edit)
    except vault_paths.NotText:
        return False


def screen_again(aggregator: Aggregator, path: str | None = None) -> None:
    """After the ledger has changed. With no path, every note."""
    query = "UPDATE seen_notes SET digest = '' WHERE coalesce(path = ?, 1)"
    aggregator.store.execute(query, path)
    aggregator.catalog.read_again(path)
