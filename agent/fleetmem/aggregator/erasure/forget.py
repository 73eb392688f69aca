"""Forgets a session or a project, with the memory that came only from it."""

import re
import time
from functools import partial
from typing import Any

from fleetmem.aggregator.archive.archive import Archive
from fleetmem.aggregator.archive.model import Session
from fleetmem.aggregator.erasure import dream_records, item_copies, unreached
from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.memory import (
    focuses,
    forwarding,
    item_records,
    links,
    native,
    old_versions,
)
from fleetmem.aggregator.memory.nightly_writer import NightlyWriter, StoredItem, with_origins
from fleetmem.aggregator.publish import publisher
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.sessions import delete
from fleetmem.aggregator.store import Store
from fleetmem.aggregator.vault import subjects
from fleetmem.aggregator.vault.disk import Vault
from fleetmem.aggregator.vault.generated import GeneratedNotes
from fleetmem.aggregator.vault.project_folders import ProjectFolders, project_at
from fleetmem.core import digests
from fleetmem.core.errors import FleetmemError
from fleetmem.core.memory import private
from fleetmem.core.memory.erased import key_of
from fleetmem.core.notes import properties
from fleetmem.core.redaction import printable
from fleetmem.core.vault_paths import NotText, is_inside

_SHORT_ID = re.compile(r"\(?([0-9a-f]{6})\)?")  # as a session's note ends


def session_or_project(aggregator: Aggregator, typed: str, host: Host | None) -> dict[str, Any]:
    """`typed` is a session's id or its note's path, or a project's id. Returns what went."""
    typed = printable(typed).strip()
    with aggregator.store.lock:
        present = NightlyWriter(aggregator).items()  # before the screen hides a project's notes
        folder, natives = None, 0
        if session := _session(aggregator.archive, aggregator.notes, typed, host):
            erased = delete.forget_session(aggregator, session.identity)
        else:
            folder = _project_folder(aggregator.projects, typed, host)
            erased = delete.forget_project(aggregator, typed)
            natives = native.enforce_ledger(aggregator, [typed])
        items = _forget_their_items(aggregator, erased, present)
        dream_records.forget_sessions(aggregator)
        if not session:
            items += focuses.forget(aggregator, typed) + _count_items(aggregator.store, typed)
        removed, kept = _erase_project_notes(aggregator, typed, folder) if folder else ([], [])
        if not session:
            _drop_history(aggregator, typed)
            forwarding.forget(aggregator, typed)
            items -= _count_items(aggregator.store, typed)  # those in notes that were kept
    publisher.publish_all(aggregator)
    item_records.announce(aggregator.store)
    return {
        "what": "session" if session else "project",
        "sessions": len(erased),
        "items": items,
        "notes": len(removed) + natives,
        "kept": kept,
        "unreached": unreached.places(aggregator, host),
    }


def _session(
    archive: Archive, notes: GeneratedNotes, typed: str, host: Host | None
) -> Session | None:
    found = archive.with_id(typed)
    if not found and (short := _SHORT_ID.fullmatch(typed.lower())):
        every = archive.select("")
        found = [each for each in every if digests.of_value(each.identity).startswith(short[1])]
    subject = notes.subject_at(typed.removesuffix(".md") + ".md") or ""
    kind, identity = subjects.split(subject)
    if kind == "session":
        found = archive.select("WHERE identity = ?", identity)
    allowed = [session for session in found if host is None or host.name in session.hosts]
    if found and not allowed:
        raise FleetmemError(
            "That session is another host's, and a host may forget only its own.",
            "Run this on that host, or on the aggregator.",
        )
    if len(allowed) > 1:
        paths = (notes.path_of(subjects.session(each.identity)) for each in allowed)
        raise FleetmemError(
            f"{len(allowed)} sessions have the id {typed}.",
            f"Give the path of one's note: {'; '.join(filter(None, paths))}",
        )
    return allowed[0] if allowed else None


def _project_folder(projects: ProjectFolders, typed: str, host: Host | None) -> str | None:
    """A name is not enough, since a project is too much to lose to a slip."""
    found = projects.matching(typed)
    if not found:
        raise FleetmemError(
            f"There is no item, session or project with the id {typed[:200]!r}.",
            "`fleetmem search --json` shows ids of sessions, and `read memory --ids` of items.",
        )
    if host:
        raise FleetmemError("A host may not forget a project.", "Run this on the aggregator.")
    if found != [typed]:
        raise FleetmemError(
            f"{typed} is a project's name. All of its sessions and memory would be erased.",
            f"To do that, give its id: {' or '.join(found)}",
        )
    return projects.folder_of(typed)


def _forget_their_items(
    aggregator: Aggregator, erased: list[Session], present: list[StoredItem]
) -> int:
    """Items that someone stored on purpose or guarded stay, without their link to the session."""
    store, identities = aggregator.store, {session.identity for session in erased}
    ids = {session.id for session in erased}
    with_guards = set(map(key_of, item_records.guarded_items(aggregator)))

    def goes_too(stored: StoredItem) -> bool:
        if key_of(stored.item) in with_guards:
            return False
        if stored.item.scope == "session":
            return stored.item.owner in ids and identities.issuperset(stored.sessions)
        return stored.learned and bool(stored.sessions) and identities.issuperset(stored.sessions)

    departed = aggregator.departures.items_of(aggregator.departures.all())
    going = [each.item for each in present + with_origins(store, departed) if goes_too(each)]
    if going:
        item_copies.erase_items(aggregator, going, time.time())
    query = "SELECT path FROM notes WHERE subject = ?"
    notes = [path for each in identities for path in store.column(query, subjects.session(each))]
    for path in {item.path for item in going} & set(item_records.notes_with_items(store)):
        item_records.erase_in_note(aggregator, path, lambda text: text)  # through the screen
    links.redirect(aggregator, dict.fromkeys(notes))
    store.execute_many("DELETE FROM item_sources WHERE session = ?", [(i,) for i in identities])
    store.execute_many(
        "DELETE FROM given WHERE agent = ? AND session_id = ?", [(s.agent, s.id) for s in erased]
    )
    return sum(map(goes_too, present))


def _drop_history(aggregator: Aggregator, project: str) -> None:
    departed = aggregator.departures.items_of(aggregator.departures.all("project = ?", project))
    if departed:
        item_copies.erase_items(aggregator, departed, time.time())
    item_copies.drop_history_of_forgotten_projects(aggregator)


def _count_items(store: Store, project: str) -> int:
    paths = store.column("SELECT path FROM seen_items")
    return sum(project_at(store, path) == project for path in paths)


def _erase_project_notes(
    aggregator: Aggregator, project: str, folder: str
) -> tuple[list[str], list[str]]:
    """Removes the notes that changes made. Returns them, and those that are a person's."""
    query = "SELECT DISTINCT json_extract(receipt, '$.path') FROM changes"
    written, removed, kept = set(aggregator.store.column(query)), [], []
    for path, _ in list(aggregator.vault.walk(folder)):
        if aggregator.notes.subject_at(path) or project_at(aggregator.store, path) != project:
            continue
        try:
            text = aggregator.vault.read(path) if path.lower().endswith(".md") else None
        except NotText:  # `unreached` names it
            continue
        if path in written or properties.read(text or "").get("project_id") == project:
            if items := item_records.items_in(aggregator.store, path, private.mask(text or "")):
                item_copies.erase_items(aggregator, items, time.time())
            item_records.edit_whole_note(aggregator, path, lambda _: None)
            removed.append(path)
            _remove_empty_folders(aggregator.vault, path.rpartition("/")[0], folder)
        else:
            kept.append(path)
    old_versions.rewrite_files(aggregator.store, partial(_unless_inside, folder))
    with aggregator.store.transaction():
        aggregator.store.execute("DELETE FROM seen_tasks WHERE project = ?", project)
        aggregator.store.execute(
            """UPDATE changes SET receipt = '{"state": "stored"}'
               WHERE instr(json_extract(receipt, '$.path'), ?) = 1""",
            folder + "/",
        )
    return removed, kept


def _remove_empty_folders(vault: Vault, folder: str, top: str) -> None:
    while is_inside(folder, top):
        vault.remove_folder_if_empty(folder)
        folder = folder.rpartition("/")[0]


def _unless_inside(folder: str, path: str, text: str) -> tuple[str, str] | None:
    return None if is_inside(path, folder) else (path, text)
