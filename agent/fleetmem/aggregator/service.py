"""The aggregator's parts, and the few steps that need several of them."""

from __future__ import annotations

import importlib
import importlib.util
import pkgutil
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property, partial
from pathlib import Path
from types import ModuleType

import paramiko

from fleetmem.aggregator import identity
from fleetmem.aggregator.hosts.registry import Registry
from fleetmem.aggregator.sessions.archive import Archive
from fleetmem.aggregator.settings import Settings
from fleetmem.aggregator.store import FILE_NAME, Store, damaged, is_damage, ledger
from fleetmem.aggregator.vault import claiming, ledger_file, publisher, sole_writer
from fleetmem.aggregator.vault.catalog import Catalog
from fleetmem.aggregator.vault.disk import Vault
from fleetmem.aggregator.vault.generated import GeneratedNotes
from fleetmem.aggregator.vault.index import VaultIndex
from fleetmem.aggregator.vault.projects import Projects
from fleetmem.aggregator.vault.sharing import Sharing
from fleetmem.aggregator.vault.stale import StaleNotes
from fleetmem.core import control, files
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import aggregator_path
from fleetmem.core.mounts import require_local_disk
from fleetmem.core.redaction import Redactor


class Busy(FleetmemError):
    """Another process holds the aggregator's lock."""


class Aggregator:
    """Any thread may use it. Hold `store.lock` to write the vault, or to make several steps one."""

    def __init__(self, settings: Settings, store: Store, vault: Vault) -> None:
        self.settings, self.store, self.vault = settings, store, vault
        self.stopping = threading.Event()  # long work checks this between steps
        self.ledger = ledger.Ledger(store)
        self.ledger_enforcers: list[Callable[[], None]] = []  # run when the vault's copy has news
        self.hosts = Registry(store)
        self.stale = StaleNotes(store)
        self.archive = Archive(store, self.hosts, self.stale)
        self.notes = GeneratedNotes(store, vault)
        self.projects = Projects(store, vault)
        self.sharing = Sharing(store, vault)
        self.catalog = Catalog(store, vault, self.hosts, self.sharing)
        self.catalog.listeners.append(partial(publisher.follow_moves, self))
        self.index = VaultIndex(aggregator_path("index.db"), vault, self.catalog)

    @cached_property
    def key(self) -> paramiko.Ed25519Key:
        with self.store.lock:
            return identity.load_or_create()

    def redactor(self) -> Redactor:
        return Redactor(self.settings.redact_patterns, self.ledger.marks(ledger.SECRET))

    def open_vault(self) -> None:
        """Take the vault into use the first time; later, check that it is the same one."""
        sole_writer.require_no_other(self.vault.root)
        with self.store.transaction():
            if claiming.is_due(self.vault, self.store):
                claiming.claim(self.vault, self.store, self.settings.subfolder)
                publisher.mark_everything(self)
            claiming.confirm(self.vault, self.store, self.settings.subfolder)
        if self.vault.is_available():
            sole_writer.sign(self.vault.root)

    def note_erasure(self) -> None:
        """Something was erased for good: once the notes are written, purge every trace of it."""
        self.store.set("erasure_pending", True)

    def publish(self) -> int:
        """Write the notes that are due, and return how many changed. Hold no transaction."""
        ledger_file.reconcile(self)
        changed = 0
        while self.stale.count_due() and not self.stopping.is_set():
            changed += publisher.publish_some(self)
        self.finish_erasure()
        return changed

    def publish_all(self) -> int:
        """Also what is still arriving, and what failed before. Raises if any note is left."""
        self.stale.release_all()
        changed = self.publish()
        if errors := self.stale.errors():
            raise FleetmemError(f"{len(errors)} note(s) could not be written. {errors[0]}")
        return changed

    def catch_up(self) -> None:
        """Publish if the vault is there. If not, the work waits and `verify` says so."""
        if self.vault.is_available():
            self.publish()

    def finish_erasure(self) -> None:
        with self.store.lock:
            if not self.store.get("erasure_pending") or self.stale.count_due():
                return
            self.catalog.refresh()
            self.catalog.start_generation()
            self.store.purge()
            # A note that could not be removed yet will leave its name behind when it is.
            self.store.set("erasure_pending", bool(self.stale.errors()))
        self.index.erase()


@contextmanager
def opened(settings: Settings) -> Iterator[Aggregator]:
    """The aggregator of this `$FLEETMEM_HOME`, under its lock. The vault is not touched yet."""
    with locked(), closing(Store(aggregator_path(FILE_NAME))) as store:
        try:
            aggregator = Aggregator(settings, store, claiming.remembered(settings, store))
            for module in package_modules("wiring"):
                module.attach(aggregator)
            yield aggregator
        except sqlite3.DatabaseError as error:
            if is_damage(error):
                raise damaged(store.path, str(error)) from None
            raise


@contextmanager
def snapshot(settings: Settings) -> Iterator[Aggregator]:
    """For long readings in a command's own process, whether or not the server is running."""
    control.require_aggregator_home()
    with closing(Store(aggregator_path(FILE_NAME), snapshot=True)) as store:
        yield Aggregator(settings, store, claiming.remembered(settings, store))


@contextmanager
def locked() -> Iterator[None]:
    require_local_disk(aggregator_path())
    lock = files.Lock(aggregator_path(sole_writer.LOCK_NAME))
    if not lock.acquire(wait=False):
        raise Busy(
            f"An aggregator is already running in {aggregator_path()}.",
            "Use that one, stop it first, or set another FLEETMEM_HOME.",
        )
    try:
        yield
    finally:
        lock.release()


def package_modules(name: str) -> list[ModuleType]:
    """The module of this name in each of the aggregator's packages that has one."""
    packages = pkgutil.iter_modules([str(Path(__file__).parent)], f"{__package__}.")
    names = [f"{package.name}.{name}" for package in packages if package.ispkg]
    return [importlib.import_module(found) for found in names if importlib.util.find_spec(found)]
