"""Whether the vault is mounted and writable."""

import os
import shlex
from typing import NamedTuple

from fleetmem.aggregator.service import Aggregator
from fleetmem.core import vault_paths
from fleetmem.core.errors import FleetmemError
from fleetmem.core.probe_result import Result, fail, ok

NAME = "vault"


class Found(NamedTuple):
    root: str
    lost: FleetmemError | None
    read_only: list[str]


def observe(aggregator: Aggregator, thorough: bool) -> Found:
    """It asks the system instead of writing a file, which a sync tool would carry everywhere."""
    vault = aggregator.vault
    try:
        vault.require()
    except FleetmemError as error:
        return Found(str(vault.root), error, [])
    folders = [vault.root / name for name in ("", vault_paths.META, *vault.layout.generated)]
    read_only = [str(f) for f in folders if f.is_dir() and not os.access(f, os.W_OK | os.X_OK)]
    return Found(str(vault.root), None, read_only)


def judge(observed: Found, now: float) -> Result:
    if observed.lost:
        return fail(NAME, observed.lost.cause, "It is mounted.", observed.lost.remedy)
    if observed.read_only:
        folder = observed.read_only[0]
        remedy = (
            f"Run `chmod u+rwx {shlex.join(observed.read_only)}`. If that is refused, mount the "
            "vault for writing, or correct its owner."
        )
        return fail(NAME, f"{folder} cannot be written to.", "It is writable.", remedy)
    return ok(NAME, f"{observed.root} is mounted and writable.")
