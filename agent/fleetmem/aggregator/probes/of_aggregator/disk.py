"""Whether there is room for the store and the vault."""

import os
from typing import NamedTuple

from fleetmem.aggregator.service import Aggregator
from fleetmem.core.home import aggregator_path
from fleetmem.core.probe_result import OK, Result, skipped
from fleetmem.host.checks import disk

NAME = "disk"


class Room(NamedTuple):
    folder: str
    free: int
    wanted: int


def observe(aggregator: Aggregator, thorough: bool) -> list[Room]:
    # A backup, and the purge after an erasure, each need as much again as the store.
    wanted = {aggregator_path(): disk.WARN_BELOW + os.path.getsize(aggregator.store.path)}
    if aggregator.vault.is_available():
        wanted[str(aggregator.vault.root)] = disk.WARN_BELOW
    rooms = [(folder, disk.free_bytes(folder)) for folder in wanted]
    return [Room(folder, free, wanted[folder]) for folder, free in rooms if free is not None]


def judge(observed: list[Room], now: float) -> Result:
    fullest_first = sorted(observed, key=lambda room: room.free)
    remedy = "Free some space on that disk."
    results = [disk.judge_room(r.folder, r.free, remedy, r.wanted) for r in fullest_first]
    if not results:
        return skipped(NAME, "The file system does not say how much is free.")
    return next((result for result in results if result.state != OK), results[0])
