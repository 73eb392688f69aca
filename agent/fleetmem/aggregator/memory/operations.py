"""The memory commands, when they are run in the aggregator's own home."""

from __future__ import annotations

from typing import Any

from fleetmem.aggregator.memory import forgetting, given, intake, moved_projects, scrubbing, tending
from fleetmem.aggregator.memory.vault_notes import VaultNotes, policy_of
from fleetmem.aggregator.memory.writer import Writer
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.sessions.forgetting import allow_project, is_forgotten_project
from fleetmem.core import vault_paths
from fleetmem.core.errors import FleetmemError
from fleetmem.core.notes import escape
from fleetmem.host.memory import standing


def submit(aggregator: Aggregator, changes: list[Any]) -> list[dict[str, Any]]:
    return intake.take(Writer(aggregator), changes)


def read(aggregator: Aggregator, path: str) -> str | None:
    aggregator.vault.require()
    is_shared = aggregator.sharing.allows(policy_of(aggregator, None), vault_paths.checked(path))
    return aggregator.vault.read(path) if is_shared else None


def paths(aggregator: Aggregator) -> list[str]:
    aggregator.catalog.refresh()
    return sorted(entry.path for entry in aggregator.catalog.after(0) if entry.digest)


def names_in(aggregator: Aggregator, folder: str) -> list[str]:
    aggregator.vault.require()
    return aggregator.vault.names_in(folder)


def project_folder(aggregator: Aggregator, project: str) -> str:
    """Reading gives no project a folder, so one that has none gets a place with nothing in it."""
    moved_projects.follow(aggregator, project)
    nowhere = f"{aggregator.vault.layout.projects}/{escape.file_name(f'(no folder) {project}')}"
    return aggregator.projects.folder_of(project) or nowhere


def note_of_item(aggregator: Aggregator, item_id: str) -> str | None:
    tending.tend(aggregator)
    return VaultNotes(aggregator).note_of_item(item_id)


def given_to(aggregator: Aggregator, item: str) -> list[list[str]]:
    return given.sessions_given(aggregator, item)


def status(aggregator: Aggregator) -> dict[str, Any]:
    with aggregator.index.current() as index:
        holds = standing.counts(index)
    fault = aggregator.store.get(tending.FAULT)
    return {"vault": str(aggregator.vault.root), "holds": holds, "fault": fault}


def forget(aggregator: Aggregator, id: str) -> dict[str, Any]:
    return forgetting.forget(aggregator, id, host=None)


def allow(aggregator: Aggregator, project: str) -> None:
    if not is_forgotten_project(aggregator, project):
        raise FleetmemError(
            f"No project with the id {project[:200]!r} was forgotten.",
            "Give the id that `fleetmem scan --json` shows for its sessions.",
        )
    allow_project(aggregator, project)
    aggregator.catch_up()


def scrub(aggregator: Aggregator, secret: str | None) -> dict[str, Any]:
    return scrubbing.scrub(aggregator, secret)
