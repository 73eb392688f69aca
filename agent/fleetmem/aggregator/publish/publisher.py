"""Brings the generated notes up to date with the store, in short slices of time."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from fleetmem.aggregator.faults import explained
from fleetmem.aggregator.logs import log
from fleetmem.aggregator.memory import item_records, recovery, returned, user_edits
from fleetmem.aggregator.publish import base_file, day_links, ledger_copy
from fleetmem.aggregator.publish.kinds import KINDS
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import Store
from fleetmem.aggregator.vault import marker, setup, subjects
from fleetmem.aggregator.vault.catalog import CONFLICT
from fleetmem.aggregator.vault.disk import Vault
from fleetmem.aggregator.vault.publish_queue import PublishQueue
from fleetmem.core.errors import FleetmemError
from fleetmem.core.faults import explain_fault
from fleetmem.core.memory import native

SLICE_SECONDS = 0.4  # others wait for the store's lock meanwhile
_PAUSE_SECONDS = 0.02  # the lock is not fair, so they only get it if we stand back
_SUBJECTS_AT_ONCE = 1000


def open_vault(aggregator: Aggregator) -> None:
    """Take the vault into use the first time; later, check that it is the same one."""
    vault, store, subfolder = aggregator.vault, aggregator.store, aggregator.settings.subfolder
    marker.require_no_other_writer(vault.root)
    with store.transaction():
        if setup.is_due(vault, store):
            setup.claim(vault, store, subfolder)
            queue_everything(aggregator)
        setup.confirm(vault, store, subfolder)
        if aggregator.logbook.take_new_basis():
            aggregator.archive.work_out_again(store.column("SELECT identity FROM sessions"))
    if vault.is_available():
        marker.sign_as_writer(vault.root)
        _remove_temporaries(aggregator)
        recovery.fill_new_vault(aggregator)


def publish(aggregator: Aggregator) -> int:
    """Write the notes that are due, and return how many changed. Do not hold the store's lock."""
    ledger_copy.reconcile(aggregator)
    if aggregator.store.get("erasure_pending"):  # the records of items may still quote it
        user_edits.apply_user_edits(aggregator)
    changed = 0
    while aggregator.publish_queue.count_due() and not aggregator.stopping.is_set():
        changed += publish_some(aggregator)
    finish_erasure(aggregator)
    return changed


def publish_all(aggregator: Aggregator) -> int:
    """Also what is still arriving, and what failed before. Raises if any note is left."""
    aggregator.publish_queue.release_all()
    changed = publish(aggregator)
    if errors := aggregator.publish_queue.errors():
        raise FleetmemError(f"{len(errors)} note(s) could not be written. {errors[0]}")
    return changed


def catch_up(aggregator: Aggregator) -> None:
    """Publish if the vault is there. If not, the work waits and `verify` says so."""
    if aggregator.vault.is_available():
        publish(aggregator)


def finish_erasure(aggregator: Aggregator) -> None:
    """Once the notes are written, purge the store, the indexes and every replica."""
    store, queue = aggregator.store, aggregator.publish_queue
    aggregator.locks.index.check_order()  # now, or a wrong caller would show only at an erasure
    with store.lock:
        if store.get("erasure_pending") and not queue.count_due():
            _erase_in_strays(aggregator)
            _drop_names_of_native_notes(aggregator)
            aggregator.catalog.start_generation()
            store.purge()
            store.set("index_erasure_pending", True)
            # A note that could not be removed yet will leave its name behind when it is.
            store.set("erasure_pending", bool(queue.errors()))
    if store.get("index_erasure_pending"):
        aggregator.index.erase()
        aggregator.meaning.erase()
        store.set("index_erasure_pending", False)


def publish_some(aggregator: Aggregator) -> int:
    """Returns how many files changed. A note that cannot be written holds up no other."""
    with aggregator.store.lock:
        aggregator.vault.require()
        deadline = time.monotonic() + SLICE_SECONDS
        changed = _write_some(aggregator) if _work_out_sessions(aggregator, deadline) else 0
        if not aggregator.publish_queue.count_due():
            _tell_of_logbook(aggregator)
    if time.monotonic() > deadline:
        time.sleep(_PAUSE_SECONDS)
    return changed


def queue_everything(aggregator: Aggregator) -> None:
    """Have every note compared with what the store would give."""
    store = aggregator.store
    with store.transaction():
        base_file.write_if_absent(aggregator.vault)
        store.execute("UPDATE notes SET digest = '' WHERE digest IS NOT NULL")
        projects = store.column(
            """SELECT project FROM sessions WHERE project IS NOT NULL
               UNION SELECT project FROM native_notes WHERE project IS NOT NULL"""
        )
        aggregator.publish_queue.add(
            *map(subjects.session, store.column("SELECT identity FROM sessions")),
            *map(subjects.month, store.column("SELECT DISTINCT month FROM sessions")),
            *map(subjects.native, store.column("SELECT id FROM native_notes")),
            *map(subjects.project, projects),
            *map(subjects.host, aggregator.hosts.all()),
            *aggregator.logbook.subjects_showing(None),
            *store.column("SELECT DISTINCT subject FROM notes"),
            subjects.HISTORY,
        )


def follow_moves(aggregator: Aggregator, changes: dict[str, str | None]) -> None:
    """When a note has moved, have the links to it written again."""
    gone = [path for path, digest in changes.items() if digest is None]
    for subject in aggregator.notes.follow_moves(gone):
        kind, key = subjects.split(subject)
        if session := kind == "session" and aggregator.archive.get(key):
            aggregator.publish_queue.add(*aggregator.archive.subjects_linking_to(session))


def first_path(aggregator: Aggregator, subject: str) -> str | None:
    kind, key = subjects.split(subject)
    return KINDS[kind].first_path(aggregator, key)


def _tell_of_logbook(aggregator: Aggregator) -> None:
    day_links.add_those_due(aggregator)
    if aggregator.logbook.has_news:
        aggregator.logbook.has_news = False
        item_records.announce(aggregator.store)


def _erase_in_strays(aggregator: Aggregator) -> None:
    """Conflict copies, older files that were put back, and what a crash left."""
    catalog = aggregator.catalog
    catalog.read_again()
    catalog.refresh()
    conflicts = [path for path, why in catalog.left_out().items() if why == CONFLICT]
    if catalog.returned or conflicts:
        returned.erase_again(aggregator, also=conflicts)
        catalog.refresh()
    _remove_temporaries(aggregator)


def _drop_names_of_native_notes(aggregator: Aggregator) -> None:
    """Of those that are gone: the next look would drop them too, but only after the purge."""
    query = "SELECT path FROM seen_notes JOIN files USING (path) WHERE files.digest IS NULL"
    for path in filter(native.is_in_folder, aggregator.store.column(query)):
        item_records.record(aggregator, path, None, cause=None)


def _remove_temporaries(aggregator: Aggregator) -> None:
    paths = aggregator.store.column("SELECT path FROM files UNION SELECT path FROM seen_notes")
    for folder in set(map(os.path.dirname, filter(aggregator.sharing.is_own, paths))):
        with suppress(OSError, FleetmemError):
            aggregator.vault.remove_temporaries(folder)


def _work_out_sessions(aggregator: Aggregator, deadline: float) -> bool:
    """Before any note, since names and links hold titles. False if some are left."""
    with aggregator.store.transaction():
        for number, identity in enumerate(aggregator.archive.to_work_out()):
            if number and time.monotonic() > deadline:
                return False
            subject = subjects.session(identity)
            with _failing_alone(aggregator.vault, aggregator.publish_queue, subject):
                aggregator.archive.work_out(identity)
    return True


def _write_some(aggregator: Aggregator) -> int:
    aggregator.notes.look_again()
    # Names are committed first, so that any note can link to any other, after a crash too.
    with _recorded(aggregator.store, aggregator.vault):
        _give_names(aggregator)
    deadline, changed = time.monotonic() + SLICE_SECONDS, 0
    with _recorded(aggregator.store, aggregator.vault):
        for subject in aggregator.publish_queue.due(_SUBJECTS_AT_ONCE):
            with _failing_alone(aggregator.vault, aggregator.publish_queue, subject):
                changed += _write(aggregator, subject)
            if time.monotonic() > deadline:
                break
    return changed


def _give_names(aggregator: Aggregator) -> None:
    for subject in aggregator.publish_queue.to_rename():
        with _failing_alone(aggregator.vault, aggregator.publish_queue, subject):
            if wanted := first_path(aggregator, subject):
                aggregator.notes.rename(subject, wanted)
            aggregator.publish_queue.renamed(subject)
    for subject in aggregator.publish_queue.unnamed():
        with _failing_alone(aggregator.vault, aggregator.publish_queue, subject):
            if wanted := first_path(aggregator, subject):
                aggregator.notes.reserve(subject, wanted)


def _write(aggregator: Aggregator, subject: str) -> int:
    kind, key = subjects.split(subject)
    wanted = first_path(aggregator, subject)
    if wanted:
        aggregator.notes.reserve(subject, wanted)
    changed = aggregator.notes.write(subject, KINDS[kind].render(aggregator, key) if wanted else ())
    aggregator.publish_queue.done(subject)
    if kind == "project" and not wanted and aggregator.projects.folder_of(key):
        aggregator.projects.drop(key)
        aggregator.publish_queue.add(subjects.HISTORY)
    return changed


@contextmanager
def _recorded(store: Store, vault: Vault) -> Iterator[None]:
    """The store may only say that a note is written once it is on disk."""
    with store.transaction():
        yield
        vault.flush()


@contextmanager
def _failing_alone(vault: Vault, publish_queue: PublishQueue, subject: str) -> Iterator[None]:
    try:
        yield
    except (OSError, FleetmemError) as error:
        vault.require()
        publish_queue.failed(subject, str(explain_fault(error)))
        # Not the message, since a note's name holds its topic.
        log.error(
            "A note cannot be written; `fleetmem verify` says why", fault=type(error).__name__
        )
    except sqlite3.Error:
        raise
    except Exception as error:
        publish_queue.failed(subject, explained(error, "Writing a note").cause)
