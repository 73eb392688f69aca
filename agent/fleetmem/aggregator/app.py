"""Opens an `Aggregator`, and connects the lower layers' callbacks to the upper ones."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

from fleetmem.aggregator import settings
from fleetmem.aggregator.api import operations
from fleetmem.aggregator.dream import guard_proposals
from fleetmem.aggregator.erasure import dream_records, item_copies, scrub
from fleetmem.aggregator.locks import sole_process
from fleetmem.aggregator.memory import moved_projects
from fleetmem.aggregator.publish import publisher
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.settings import Settings
from fleetmem.aggregator.store import FILE_NAME, Store, damaged
from fleetmem.aggregator.vault import setup
from fleetmem.aggregator.web import host_view
from fleetmem.core import control, sqlite
from fleetmem.core.home import aggregator_path


@contextmanager
def opened(settings: Settings) -> Iterator[Aggregator]:
    """The aggregator of this `$FLEETMEM_HOME`, under its lock. The vault is not touched yet."""
    with sole_process(), closing(Store(aggregator_path(FILE_NAME))) as store:
        try:
            aggregator = Aggregator(settings, store, setup.remembered(settings, store))
            _connect(aggregator)
            sqlite.discard(aggregator_path(host_view.SCRATCH_INDEX))  # a crash may have left it
            try:
                yield aggregator
            finally:
                aggregator.stopping.set()
                aggregator.meaning.close()
        except sqlite3.DatabaseError as error:
            if sqlite.is_corrupt(error):
                raise damaged(store.path, str(error)) from None
            raise


@contextmanager
def snapshot(settings: Settings) -> Iterator[Aggregator]:
    """For long readings in a command's own process, whether or not the server is running."""
    control.require_aggregator_home()
    with closing(Store(aggregator_path(FILE_NAME), snapshot=True)) as store:
        yield Aggregator(settings, store, setup.remembered(settings, store))


def run_while_down(operation: str, arguments: dict[str, Any]) -> Any:
    with opened(settings.load()) as aggregator:
        return operations.run(aggregator, operation, arguments)


def _connect(aggregator: Aggregator) -> None:
    aggregator.catalog.before_look.append(partial(moved_projects.follow, aggregator))
    aggregator.catalog.listeners.append(partial(publisher.follow_moves, aggregator))
    aggregator.ledger_enforcers += [
        partial(dream_records.forget_sessions, aggregator),
        partial(scrub.scrub_again, aggregator),
        partial(item_copies.enforce_ledger, aggregator),
    ]
    aggregator.item_erasers.append(partial(item_copies.erase_items, aggregator))
    aggregator.guard_reviewers.append(partial(guard_proposals.hold, aggregator))
