"""The vault that the inventory names, against the one that is in use."""

from __future__ import annotations

import json
import os
import shutil
from typing import Any

from deploy.target import survey
from deploy.target.plan import Plan
from deploy.target.work import Work
from fleetmem.core import control, files, vault_paths
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import aggregator_path
from fleetmem.host.sources.database import AgentDatabase

DEFAULT = "~/fleetmem-vault"
_AFRESH = "To start another vault there, with a copy of the memory, add `--data new_vault=true`."


def in_use() -> dict[str, Any]:
    """The store's record of where `fleetmem up`, or an earlier rollout, has been writing."""
    if not control.has_store():
        return {}
    with AgentDatabase(aggregator_path("store.db")) as store:
        rows = list(store.rows("SELECT value FROM meta WHERE name = 'vault'"))
    return json.loads(rows[0]["value"]) if rows else {}


def is_another(path: str) -> bool:
    record = in_use()
    return bool(record) and _marker(path).get("id") != record["marker"]["id"]


def check(work: Work, plan: Plan) -> None:
    """The aggregator would refuse these too, but only after replacing the one that works."""
    path, record = plan.vault, in_use()
    obstacle = survey.obstacle_to(path)
    if obstacle == path:
        raise FleetmemError(
            f"The vault {path} is not a folder that this account can write to.",
            "Set ssh_user to its owner, or choose another folder.",
        )
    if record and not plan.new_vault:
        if not os.path.exists(path):
            raise FleetmemError(
                f"This aggregator's vault has been {record['root']}, and {path} is missing.",
                f"Mount its disk, move the whole vault there, or correct vault. {_AFRESH}",
            )
        if path != record["root"] and is_another(path) and not record.get("restored"):
            raise FleetmemError(
                f"This aggregator's vault is {record['root']}, and {path} is not that one.",
                f"Correct vault in the inventory. {_AFRESH}",
            )
    if obstacle:
        raise FleetmemError(
            f"The vault {path} cannot be made: this account cannot make a folder in {obstacle}.",
            "Correct vault in the inventory, mount its disk, or make it for this account.",
        )
    chosen = _marker(path).get("subfolder")
    wanted = _subfolder(plan)
    if wanted and chosen not in (None, wanted):
        raise FleetmemError(
            f"The generated folders of {path} are in {chosen or 'its top'}, not in {wanted}.",
            "Drop subfolder from the inventory: it is chosen once, when a vault is first used.",
        )
    if not os.path.exists(path):
        work.announce(f"Will create a new vault at {path}.")
    elif not _marker(path) and (not record or plan.new_vault):
        work.announce(f"Will use the folder {path} as the vault, and keep what is in it.")


def bring_memory(work: Work, plan: Plan) -> None:
    """Copy the old vault's memory, attachments too. Nothing is overwritten."""
    record = in_use()
    old, new = record["root"], plan.vault
    if old == new or is_another(old):
        work.warnings.append("The old vault is gone, so the new one gets the store's memory.")
        return
    old_projects = vault_paths.Layout(record["marker"]["subfolder"]).projects
    projects = vault_paths.Layout(_marker(new).get("subfolder", _subfolder(plan))).projects
    left = []
    for source, target in ((vault_paths.META, vault_paths.META), (old_projects, projects)):
        for name in files.list_folder(f"{old}/{source}"):
            path, copy = f"{old}/{source}/{name}", f"{new}/{target}/{name}"
            if name.startswith(".") or name.endswith(".base"):  # that one names the old folders
                continue
            if os.path.lexists(copy):
                left.append(path)
            elif os.path.isdir(path):
                shutil.copytree(path, copy, symlinks=True)
            else:
                os.makedirs(os.path.dirname(copy), exist_ok=True)
                shutil.copy2(path, copy)
    if left:
        listed = ", ".join(left)
        work.warnings.append(f"The new vault has its own of these; merge them by hand: {listed}")


def _subfolder(plan: Plan) -> str:
    return plan.variables.get("FLEETMEM_SUBFOLDER", "").rstrip("/")


def _marker(path: str) -> dict[str, Any]:
    return files.read_record(os.path.join(path, vault_paths.MARKER))
