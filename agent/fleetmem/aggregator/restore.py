"""Puts a backup in the place of whatever store is here. That one is kept beside it."""

import io
import os
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from fleetmem.aggregator import app, locks, settings
from fleetmem.aggregator.backup import bundle
from fleetmem.aggregator.publish import ledger_copy, publisher
from fleetmem.aggregator.store import FILE_NAME, Store
from fleetmem.aggregator.store.ledger import Ledger
from fleetmem.core import files
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import aggregator_path

_HISTORY_TABLES = (
    *("memory_notes", "memory_segments", "memory_states", "departed", "arrivals"),
    *("seen_notes", "seen_items", "seen_checks"),
)


class Restored(NamedTuple):
    sessions: int
    hosts: int
    vault: Path
    vault_is_there: bool
    memory_notes: int
    previous: Path | None  # the folder that holds what was replaced


def restore(stream: io.BufferedReader, vault: str | None) -> Restored:
    with locks.sole_process(), bundle.scratch_folder() as scratch:
        bundle.unpack(stream, Path(scratch))
        _prepare(f"{scratch}/{FILE_NAME}")
        previous = _swap_in(Path(scratch))
    with app.opened(settings.load({"vault": vault} if vault else {})) as aggregator:
        ledger_copy.enforce(aggregator)
        if vault:
            publisher.open_vault(aggregator)
        publisher.catch_up(aggregator)
        return Restored(
            aggregator.store.value("SELECT count(*) FROM sessions"),
            len(aggregator.hosts.enrolled()),
            aggregator.vault.root,
            aggregator.vault.is_available(),
            sum(aggregator.history.latest(note) is not None for note in aggregator.history.notes()),
            previous,
        )


def _prepare(path: str) -> None:
    with closing(Store(path)) as store:
        store.check()
        store.start_epoch()
        # The vault's notes may be newer than these, and must not be taken for older files.
        store.execute("UPDATE notes SET digest = '' WHERE digest IS NOT NULL")
        if record := store.get("vault"):
            store.set("vault", record | {"restored": True})
        # The vault has the ledger too, but it may not be here, and this store may be unreadable.
        current = aggregator_path(FILE_NAME)
        if os.path.exists(current):
            with (
                suppress(FleetmemError, sqlite3.Error),
                closing(Store(current, snapshot=True)) as old,
            ):
                Ledger(store).take_in(Ledger(old).to_text(), current)
                _keep_later_history(store, old)


def _keep_later_history(store: Store, old: Store) -> None:
    """What left memory since the backup is in no vault, and must stay recoverable."""
    vaults = [(each.get("vault") or {}).get("marker", {}).get("id") for each in (store, old)]
    query = "SELECT ifnull(max(at), 0) FROM memory_states"
    if vaults[0] != vaults[1] or old.value(query) <= store.value(query):
        return
    with store.transaction():
        for table in _HISTORY_TABLES:
            store.execute(f"DELETE FROM {table}")
            if rows := old.rows(f"SELECT * FROM {table}"):
                places = ", ".join("?" * len(rows[0]))
                store.execute_many(f"INSERT INTO {table} VALUES ({places})", rows)


def _swap_in(unpacked: Path) -> Path | None:
    home = Path(aggregator_path())
    incoming = [name for name in bundle.CARRIED if (unpacked / name).exists()]
    outgoing = [f"{FILE_NAME}-wal", f"{FILE_NAME}-shm", *incoming]
    outgoing = [name for name in outgoing if (home / name).exists()]
    previous = home / "backups" / time.strftime(f"replaced-%Y-%m-%d-%H%M%S-{os.getpid()}")
    for name in outgoing:
        files.make_private_folder(str(previous))
        os.rename(home / name, previous / name)
    for name in reversed(incoming):  # the store last: until it is there, nothing is restored
        os.rename(unpacked / name, home / name)
    files.flush_folder(str(home))
    return previous if outgoing else None
