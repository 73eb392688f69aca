"""Whether the aggregator would start on the vault that the inventory names.

It checks this itself, but by then the one that worked has been replaced.
"""

from __future__ import annotations

import json
import os
from typing import Any

from deploy.target.plan import Plan
from fleetmem.core import control, files, vault_paths
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import aggregator_path
from fleetmem.host.sources.database import Database

DEFAULT = "~/fleetmem-vault"
_AFRESH = (
    "To start another vault there, add `--data new_vault=true`; "
    "then copy Meta/ and your projects' notes into it, since memory is not in the store."
)


def in_use() -> dict[str, Any]:
    """The store's record of where `fleetmem up`, or an earlier rollout, has been writing."""
    if not control.has_store():
        return {}
    with Database(aggregator_path("store.db")) as store:
        rows = list(store.rows("SELECT value FROM meta WHERE name = 'vault'"))
    return json.loads(rows[0]["value"]) if rows else {}


def is_another(path: str) -> bool:
    record = in_use()
    return bool(record) and _marker(path).get("id") != record["marker"]["id"]


def check(plan: Plan) -> None:
    path, record = plan.vault, in_use()
    if os.path.exists(path) and not (os.path.isdir(path) and os.access(path, os.W_OK)):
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
    chosen = _marker(path).get("subfolder")
    wanted = plan.variables.get("FLEETMEM_SUBFOLDER", "").strip("/")
    if wanted and chosen not in (None, wanted):
        raise FleetmemError(
            f"The generated folders of {path} are in {chosen or 'its top'}, not in {wanted}.",
            "Drop subfolder from the inventory: it is chosen once, when a vault is first used.",
        )


def _marker(path: str) -> dict[str, Any]:
    return files.read_record(os.path.join(path, vault_paths.MARKER))
