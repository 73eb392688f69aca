"""Whether the disk that holds our databases is local and has room."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from fleetmem.core import files, mounts
from fleetmem.core.home import fleetmem_home
from fleetmem.core.probe_result import FAIL, WARN, Result, fail, ok
from fleetmem.core.untrusted_json import UntrustedJson
from fleetmem.host.checks.contract import Context
from fleetmem.host.checks.observe import Observation

MIB = 2**20
FAIL_BELOW, WARN_BELOW = 50 * MIB, 500 * MIB


def observe(observation: Observation) -> dict[str, Any]:
    folder = os.path.realpath(fleetmem_home())
    table = os.fsdecode(files.read_bytes(mounts.MOUNT_TABLE) or b"")
    free = free_bytes(folder)
    if free is not None and free < WARN_BELOW:
        observation.do_not_reuse()
    return {"folder": folder, "free": free, "file_system": mounts.file_system_of(folder, table)}


def judge(observed: UntrustedJson, context: Context) -> Iterator[Result]:
    folder, kind, free = (
        observed.text("folder"),
        observed.text("file_system", 20),
        observed.number("free"),
    )
    if kind in mounts.NETWORK_TYPES:
        detail = f"{folder} is on a network file system ({kind}), where SQLite gets corrupted."
        remedy = (
            f"Move that folder to a local disk {context.where}, and set FLEETMEM_HOME to its new "
            "place. From a checkout, run `fleetmem install`, and `triggers install` if it had any."
        )
        yield fail("disk", detail, "A local disk.", remedy)
    elif free is not None:
        yield judge_room(folder, free, f"Free some space {context.where}.{context.then()}")


def free_bytes(folder: str) -> int | None:
    """None on a file system that does not say, as some that are mounted over FUSE."""
    disk = os.statvfs(folder)
    return disk.f_bavail * disk.f_frsize if disk.f_blocks else None


def judge_room(folder: str, free: float, remedy: str, wanted: float = WARN_BELOW) -> Result:
    detail = f"{_size(free)} is free for {folder}."
    if free >= wanted:
        return ok("disk", detail)
    state = FAIL if free < FAIL_BELOW else WARN
    return Result("disk", state, detail, f"At least {_size(wanted)}.", remedy)


def _size(size: float) -> str:
    return f"{size / 2**30:,.1f} GiB" if size >= 2**30 else f"{size / MIB:,.0f} MiB"
