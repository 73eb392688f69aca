"""The `Aggregator`: its parts, and the state that its threads share."""

import threading
from collections.abc import Callable, Collection

import paramiko

from fleetmem.aggregator import identity
from fleetmem.aggregator.archive.archive import Archive
from fleetmem.aggregator.health.fact_checks import FactChecks
from fleetmem.aggregator.health.state import HealthState
from fleetmem.aggregator.history.departures import Departures
from fleetmem.aggregator.history.states import History
from fleetmem.aggregator.hosts.registry import Registry
from fleetmem.aggregator.locks import Locks, lazy
from fleetmem.aggregator.logbook.book import Logbook
from fleetmem.aggregator.meaning.index import MeaningIndex
from fleetmem.aggregator.settings import Settings
from fleetmem.aggregator.store import Store, ledger
from fleetmem.aggregator.vault.catalog import Catalog
from fleetmem.aggregator.vault.disk import Vault
from fleetmem.aggregator.vault.generated import GeneratedNotes
from fleetmem.aggregator.vault.index import VaultIndex
from fleetmem.aggregator.vault.project_folders import ProjectFolders
from fleetmem.aggregator.vault.publish_queue import PublishQueue
from fleetmem.aggregator.vault.screen import Screen
from fleetmem.aggregator.vault.sharing import Sharing
from fleetmem.core.home import aggregator_path
from fleetmem.core.memory.change import Change
from fleetmem.core.memory.item import Item
from fleetmem.core.redaction import Redactor


class Aggregator:
    """Any thread may use it. Hold `store.lock` to write the vault, or to make several steps one."""

    def __init__(self, settings: Settings, store: Store, vault: Vault) -> None:
        self.settings, self.store, self.vault = settings, store, vault
        self.stopping = threading.Event()  # long work checks this between steps
        self.locks = Locks(store.lock)
        self.health = HealthState(self.locks)
        self.ledger = ledger.Ledger(store)
        self.hosts = Registry(store)
        self.publish_queue = PublishQueue(store)
        self.logbook = Logbook(store, self.hosts, self.publish_queue, settings.dream.time_zone)
        self.archive = Archive(store, self.hosts, self.publish_queue, self.logbook)
        self.fact_checks = FactChecks(store, self.logbook)
        self.notes = GeneratedNotes(store, vault)
        self.projects = ProjectFolders(store, vault)
        self.sharing = Sharing(store, vault)
        self.catalog = Catalog(store, vault, self.hosts, self.sharing, self.screen)
        self.index = VaultIndex(aggregator_path("index.db"), vault, self.catalog, self.locks.index)
        self.index.lab_status = lambda: {
            "verdicts": self.fact_checks.verdicts(self.fact_checks.all())
        }
        self.meaning = MeaningIndex(
            settings.meaning,
            aggregator_path("vectors.db"),
            self.catalog,
            self.redactor,
            self.stopping,
        )
        self.history = History(store, vault, self.projects)
        self.departures = Departures(store, self.history)
        # `app` fills these, so that lower layers can call on `erasure`.
        self.ledger_enforcers: list[Callable[[], None]] = []  # when a copy of the ledger has news
        self.item_erasers: list[Callable[[list[Item], float], None]] = []  # for `forget`
        # And on `dream`, with a lesson's change, its item's id, its host and its session.
        self.guard_reviewers: list[Callable[[Change, str, str, str], None]] = []

    @lazy
    def key(self) -> paramiko.Ed25519Key:
        with self.store.lock:
            return identity.load_or_create()

    def redactor(self) -> Redactor:
        return Redactor(self.settings.redact_patterns, self.ledger.digests(ledger.SECRET))

    def screen(self, also_forgotten: Collection[str] = ()) -> Screen:
        return Screen(self.store, self.vault, self.sharing, self.redactor, also_forgotten)

    def note_erasure(self) -> None:
        """Something was erased for good: once the notes are written, purge every trace of it."""
        self.store.set("erasure_pending", True)
