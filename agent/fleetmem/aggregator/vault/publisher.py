"""Brings the generated notes up to date with the store, a slice of time at a go."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from fleetmem.aggregator.logs import log
from fleetmem.aggregator.vault import base_file, subjects
from fleetmem.aggregator.vault.kinds import KINDS
from fleetmem.core.errors import FleetmemError
from fleetmem.core.faults import explain_fault

if TYPE_CHECKING:
    from fleetmem.aggregator.service import Aggregator

SLICE_SECONDS = 0.4  # others wait for the store's lock meanwhile
_PAUSE_SECONDS = 0.02  # the lock is not fair, so they only get it if we stand back
_SUBJECTS_AT_ONCE = 1000


def publish_some(aggregator: Aggregator) -> int:
    """Returns how many files changed. A note that cannot be written holds up no other."""
    with aggregator.store.lock:
        aggregator.vault.require()
        aggregator.notes.look_again()
        # Names are committed first, so that any note can link to any other, after a crash too.
        with _recorded(aggregator):
            _give_names(aggregator)
        deadline, changed = time.monotonic() + SLICE_SECONDS, 0
        with _recorded(aggregator):
            for subject in aggregator.stale.due(_SUBJECTS_AT_ONCE):
                with _failing_alone(aggregator, subject):
                    changed += _write(aggregator, subject)
                if time.monotonic() > deadline:
                    break
    if time.monotonic() > deadline:
        time.sleep(_PAUSE_SECONDS)
    return changed


def mark_everything(aggregator: Aggregator) -> None:
    """Have every note compared with what the store would give."""
    store = aggregator.store
    with store.transaction():
        base_file.write_if_absent(aggregator.vault)
        store.execute("UPDATE notes SET digest = '' WHERE digest IS NOT NULL")
        projects = store.column("SELECT DISTINCT project FROM sessions WHERE project IS NOT NULL")
        aggregator.stale.add(
            *map(subjects.session, store.column("SELECT identity FROM sessions")),
            *map(subjects.month, store.column("SELECT DISTINCT month FROM sessions")),
            *map(subjects.project, projects),
            *map(subjects.host, aggregator.hosts.all()),
            *store.column("SELECT DISTINCT subject FROM notes"),
            subjects.HISTORY,
        )


def follow_moves(aggregator: Aggregator, changes: dict[str, str | None]) -> None:
    """When a note has moved, have the links to it written again."""
    gone = [path for path, digest in changes.items() if digest is None]
    for subject in aggregator.notes.follow_moves(gone):
        kind, key = subjects.split(subject)
        if session := kind == "session" and aggregator.archive.get(key):
            aggregator.stale.add(*aggregator.archive.subjects_linking_to(session))


def first_path(aggregator: Aggregator, subject: str) -> str | None:
    kind, key = subjects.split(subject)
    return KINDS[kind].first_path(aggregator, key)


def _give_names(aggregator: Aggregator) -> None:
    for subject in aggregator.stale.to_rename():
        with _failing_alone(aggregator, subject):
            if wanted := first_path(aggregator, subject):
                aggregator.notes.rename(subject, wanted)
            aggregator.stale.renamed(subject)
    for subject in aggregator.stale.unnamed():
        with _failing_alone(aggregator, subject):
            if wanted := first_path(aggregator, subject):
                aggregator.notes.reserve(subject, wanted)


def _write(aggregator: Aggregator, subject: str) -> int:
    kind, key = subjects.split(subject)
    wanted = first_path(aggregator, subject)
    if wanted:
        aggregator.notes.reserve(subject, wanted)
    changed = aggregator.notes.write(subject, KINDS[kind].render(aggregator, key) if wanted else ())
    aggregator.stale.done(subject)
    if kind == "project" and not wanted and aggregator.projects.folder_of(key):
        aggregator.projects.drop(key)
        aggregator.stale.add(subjects.HISTORY)
    return changed


@contextmanager
def _recorded(aggregator: Aggregator) -> Iterator[None]:
    """The store may only say that a note is written once it is on disk."""
    with aggregator.store.transaction():
        yield
        aggregator.vault.flush()


@contextmanager
def _failing_alone(aggregator: Aggregator, subject: str) -> Iterator[None]:
    try:
        yield
    except (OSError, FleetmemError) as error:
        aggregator.vault.require()
        aggregator.stale.failed(subject, str(explain_fault(error)))
        # Not the message, since a note's name holds its topic.
        log.error(
            "A note cannot be written; `fleetmem verify` says why", fault=type(error).__name__
        )
    except sqlite3.Error:
        raise
    except Exception as error:
        aggregator.stale.failed(subject, f"Writing a note met a bug ({type(error).__name__}).")
        log.error("Writing a note met a bug", exc_info=error)
