"""One host's view of the memory: its share of the vault, and its own recall settings."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.probes import reports
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import Store
from fleetmem.core import files, sqlite
from fleetmem.core.home import aggregator_path
from fleetmem.core.index import NoteIndex
from fleetmem.host.settings import CHOICES, Settings

SCRATCH_INDEX = "drawer-index.db"


def settings_of(store: Store, host: Host) -> Settings:
    """As last reported. What the host has not said has its default."""
    report, defaults = reports.latest(store, host), Settings()
    if report is None:
        return defaults
    said = report.observed.record("recall")
    return Settings(
        project=said.exact("project"),
        recall=said.text("recall") if said.text("recall") in CHOICES["recall"] else defaults.recall,
        inject_profile=said.flag("inject_profile") is not False,
        note_pointers=said.flag("note_pointers") is not False,
        start_budget_tokens=said.count("start_budget_tokens") or defaults.start_budget_tokens,
        prompt_budget_tokens=said.count("prompt_budget_tokens") or defaults.prompt_budget_tokens,
    )


def read(aggregator: Aggregator, host: Host, path: str) -> str | None:
    is_shared = aggregator.sharing.allows(host.policy, path) and aggregator.catalog.holds(path)
    return aggregator.catalog.read(path) if is_shared else None


@contextmanager
def index_of(aggregator: Aggregator, host: Host) -> Iterator[NoteIndex]:
    """Scores depend on all that an index holds, so filtering our own results would not do."""
    with aggregator.index.current() as whole:
        paths = whole.paths()
        shared = {path for path in paths if aggregator.sharing.allows(host.policy, path)}
        if shared == paths:
            yield whole
            return
        with _scratch_file() as scratch:
            if len(shared) > len(paths) / 2:  # then taking the others out is less work
                with whole.snapshot() as db, closing(sqlite3.connect(scratch)) as copy:
                    db.backup(copy)
            with NoteIndex(scratch) as own:
                copied = own.paths()
                for path in copied - shared:
                    own.remove(path)
                for path in sorted(shared - copied):
                    own.update(path, read(aggregator, host, path) or "")
                own.set_lab_status(aggregator.index.lab_status())
                yield own


@contextmanager
def _scratch_file() -> Iterator[str]:
    """Hold the index's lock. It is not kept, so that a scrub has no further copy to find."""
    path = aggregator_path(SCRATCH_INDEX)
    sqlite.discard(path)
    try:
        files.write_atomic(path, b"", durable=False)  # private from the start
        yield path
    finally:
        sqlite.discard(path)
