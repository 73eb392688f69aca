"""Reacts to a person's edits in the vault: items removed, and tasks ticked."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from fleetmem.aggregator.memory import item_records, links, project_merge, recovery, returned
from fleetmem.aggregator.memory.losses import BY_EDIT
from fleetmem.aggregator.memory.writer import Writer, mark_done
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import ledger
from fleetmem.aggregator.vault.catalog import Catalog
from fleetmem.aggregator.vault.disk import Vault
from fleetmem.aggregator.vault.leases import BeingSaved
from fleetmem.aggregator.vault.project_folders import project_at
from fleetmem.core.errors import FleetmemError
from fleetmem.core.faults import explain_fault
from fleetmem.core.memory import change, tasks
from fleetmem.core.memory.change import Author, Refused
from fleetmem.core.memory.edits.project import closing_fact
from fleetmem.core.memory.erased import words_digest
from fleetmem.core.memory.tasks import Task

FAULT = "memory_fault"  # in the store: why the last look could not be acted on
_TICKED_IN = "vault"  # shown where a host's name would be


def apply_user_edits(aggregator: Aggregator) -> bool:
    """Returns whether any note had changed. Raises if the vault is not there."""
    faults: list[str] = []
    attempt = partial(_attempt, aggregator.vault, faults)
    with aggregator.store.lock:
        attempt(partial(recovery.fill_new_vault, aggregator))
        for merge in project_merge.due(aggregator.store):
            attempt(partial(project_merge.finish, aggregator, merge))
        changed = item_records.changed_notes(aggregator)
        had_returned = bool(aggregator.catalog.returned)
        if had_returned:
            attempt(partial(_erase_returned, aggregator))
        # Those that are gone come first, so that a note that was renamed is found again.
        for path in sorted(changed, key=aggregator.catalog.holds):
            attempt(partial(_look_at, aggregator, path))
        attempt(partial(links.add_those_due, aggregator))
        aggregator.store.set(FAULT, faults[-1] if faults else None)
    return bool(changed) or had_returned


def apply_if_vault_is_there(aggregator: Aggregator) -> None:
    if aggregator.vault.is_available():
        apply_user_edits(aggregator)


def _attempt(vault: Vault, faults: list[str], step: Callable[[], None]) -> None:
    """What fails is tried again at the next look."""
    try:
        step()
    except BeingSaved:
        pass
    except (OSError, FleetmemError) as error:
        vault.require()
        faults.append(str(explain_fault(error)))


def _erase_returned(aggregator: Aggregator) -> None:
    for path in returned.erase_again(aggregator):
        if aggregator.store.value("SELECT digest FROM seen_notes WHERE path = ?", path):
            said = f"Erased again from {path}: something forgotten or scrubbed had come back."
            Writer(aggregator).apply(change.new("log", Author("fleetmem"), text=said))


def _look_at(aggregator: Aggregator, path: str) -> None:
    if not aggregator.catalog.holds(path):
        aggregator.vault.require()
        record_closings(aggregator, path, None)
        item_records.record(aggregator, path, None, BY_EDIT)
        return
    if path.lower().endswith("/tasks.md"):
        record_closings(aggregator, path, aggregator.catalog.read(path))
    item_records.screen_and_record(aggregator, path)


def record_closings(aggregator: Aggregator, path: str, text: str | None) -> None:
    """If this is a project's tasks.md, give each newly ticked box its fact."""
    project, store = project_at(aggregator.store, path), aggregator.store
    if not project or path.lower() != f"{aggregator.projects.folder_of(project)}/tasks.md".lower():
        return
    now = tasks.parse(text or "")
    rows = store.rows("SELECT id, done, present FROM seen_tasks WHERE project = ?", project)
    was_done = {row["id"]: row["done"] for row in rows}
    ids = {task.id for task in now}
    # A typed task's id comes from its words, so one that is reworded looks new.
    reworded = sum(row["done"] and row["present"] and row["id"] not in ids for row in rows)
    for task in now:
        if task.status != "done" or was_done.get(task.id):
            continue
        is_new = task.id not in was_done
        if is_new and reworded and not task.id_written:
            reworded -= 1
        elif not (is_new and _has_fact(aggregator.catalog, path, task)):
            _add_fact(aggregator, project, task)
        mark_done(aggregator.store, project, task.id)
    with store.transaction():
        store.execute("UPDATE seen_tasks SET present = 0 WHERE project = ?", project)
        store.execute_many(
            "REPLACE INTO seen_tasks VALUES (?, ?, ?, 1)",
            [(project, task.id, task.status == "done") for task in now],
        )


def _has_fact(catalog: Catalog, tasks_path: str, task: Task) -> bool:
    """As under a new store, which has not seen the task being closed."""
    memory = catalog.read(tasks_path.rpartition("/")[0] + "/memory.md")
    return f"Task {task.id} done" in (memory or "")


def _add_fact(aggregator: Aggregator, project: str, task: Task) -> None:
    fact = closing_fact(change.new("update_task", Author(project=project)), task)
    if not aggregator.ledger.holds(ledger.ITEM, words_digest(fact.fields["text"])):
        with suppress(Refused):  # such as a title that is all private
            Writer(aggregator, name=_TICKED_IN).apply(fact)
