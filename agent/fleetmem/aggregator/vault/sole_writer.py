"""Keeps a second aggregator on this machine away from a vault that one is writing.

The vault names its writer's lock instead of holding one, which would keep its disk from unmounting.
"""

from __future__ import annotations

import os
from pathlib import Path

from fleetmem.aggregator.vault import marker
from fleetmem.core import files
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import aggregator_path

LOCK_NAME = "lock"
_RECORD = f"{marker.FOLDER}/writer"


def require_no_other(root: Path) -> None:
    theirs = os.fsdecode(files.read_bytes(f"{root}/{_RECORD}") or b"")
    if not os.path.isfile(theirs) or os.path.samefile(theirs, aggregator_path(LOCK_NAME)):
        return
    lock = files.Lock(theirs)
    if not lock.acquire(wait=False):
        raise FleetmemError(
            f"The aggregator in {os.path.dirname(theirs)} is already writing the vault {root}.",
            "Use that one's FLEETMEM_HOME, stop it first, or choose another --vault.",
        )
    lock.release()


def sign(root: Path) -> None:
    ours = os.fsencode(aggregator_path(LOCK_NAME))
    if files.read_bytes(f"{root}/{_RECORD}") != ours:
        files.write_atomic(f"{root}/{_RECORD}", ours, 0o666)
