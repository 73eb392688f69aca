"""Evidence of what ought to be in the vault, read from agents' stores a second time.

It never consults the collector's records, so it shows a collector that runs and delivers nothing.
A witness is the last event of an agent's newest session: its ids and times, and no text.
The same readings show an agent whose format has changed: see `signs`.
"""

from __future__ import annotations

import heapq
import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from fleetmem import __version__
from fleetmem.core import files
from fleetmem.core.home import host_path
from fleetmem.host import settings
from fleetmem.host.accounts import Store, stores
from fleetmem.host.collector.policy import CapturePolicy
from fleetmem.host.freshness.reading import read_on
from fleetmem.host.freshness.signs import Signs, has_command
from fleetmem.host.sources.contract import Unit
from fleetmem.host.sources.files import entries

_FORMAT = 3
_UNITS_TRIED = 12  # the newest ones may be excluded, or hold no event or no command
_AWAITED_SECONDS, _IN_A_SYNC_SECONDS = 1.0, 0.1  # for each agent
_COARSE_SECONDS = 1  # a file's time may lag the clock


def gather(
    synced_from: float | None, is_awaited: bool, watch: Callable[..., None] = lambda *paths: None
) -> list[dict[str, Any]]:
    """For each agent in use: its `latest` witness, the one that is `due`, and any `signs`.

    A witness is due once a sync that began after it has finished. `synced_from` is when the last
    finished one began. `watch` is given the paths on which the signs depend.
    """
    policy, path = CapturePolicy(settings.load()), host_path("evidence.json")
    kept = files.read_record(path)
    basis = [_FORMAT, __version__, policy.digest]
    before = kept["agents"] if kept.get("basis") == basis else {}
    is_usable = synced_from is not None and synced_from <= time.time()  # a clock can go back
    due_before = synced_from - _COARSE_SECONDS if synced_from and is_usable else 0
    agents, reports = {}, []
    for store in stores():
        readings = {}
        if units := store.find():
            known = before.get(store.agent, {})
            if policy.exclusions.are_set and _names_excluded(store.agent, known, policy):
                known = {}
            readings = _read_newest(store, units, known.get("readings", {}), policy, is_awaited)
            agents[store.agent] = _weigh(readings, known.get("due"), units, due_before)
        signs = Signs(store, units, readings, policy)
        seen = signs.gather()
        watch(*signs.watched)
        if units or seen:
            found = _for_report(agents[store.agent]) if units else {}
            reports.append({"agent": store.agent, **found, "signs": seen})
    if agents != before and os.path.isdir(host_path()):
        with suppress(OSError):
            files.write_record(path, {"basis": basis, "agents": agents}, durable=False)
    return reports


def _names_excluded(agent: str, known: dict[str, Any], policy: CapturePolicy) -> bool:
    """A witness's session may since have turned out to have an excluded folder or parent."""
    holders = [*known.get("readings", {}).values(), known.get("due") or {}]
    witnesses = [holder["witness"] for holder in holders if holder.get("witness")]
    return any(policy.exclusions.excludes((agent, witness["id"])) for witness in witnesses)


def _read_newest(
    store: Store,
    units: list[Unit],
    known: dict[str, Any],
    policy: CapturePolicy,
    is_awaited: bool,
) -> dict[str, Any]:
    """Readings by path, newest first, until there is a witness and a command."""
    deadline = time.monotonic() + (_AWAITED_SECONDS if is_awaited else _IN_A_SYNC_SECONDS)
    readings, has_witness = {}, False
    for unit in heapq.nlargest(_UNITS_TRIED, units, key=lambda unit: _times_of(unit.path)[0]):
        reading = dict(known.get(unit.path, {}))
        is_enough = has_witness and reading and has_command(reading)
        if reading.get("stamp") != unit.stamp and not is_enough:
            # A large unit is read to its end once, by a later sync that nobody waits for.
            limit = None if reading.get("was_cut") and not is_awaited else deadline
            before, reading = reading, read_on(store, unit, reading, policy, limit)
            written_at, changed_at = _times_of(unit.path)
            reading["yielded_at"] = _yielded_at(before, reading, written_at)
            changes = (changed_at, _times_of(settings.path())[1])
            reading["changed_at"] = max(*changes, min(reading["last_at"], time.time()))
        readings[unit.path] = reading
        has_witness = has_witness or bool(reading["witness"])
        if reading["was_cut"] or (has_witness and any(map(has_command, readings.values()))):
            break
    return readings


def _yielded_at(before: dict[str, Any], reading: dict[str, Any], written_at: float) -> float:
    """When the unit last gave something new. A database is written to for other reasons too."""
    if not reading["marks"]:
        return 0
    if before and all(before[name] == reading[name] for name in ("marks", "spoken_at")):
        return float(before["yielded_at"])
    is_dated = not before and len(reading["marks"]) > 1 and reading["spoken_at"]
    return min(written_at, reading["spoken_at"] if is_dated else time.time())


def _witnessing(readings: dict[str, Any]) -> str:
    """The path of the newest reading that has a witness, or else of the last."""
    return next((path for path in readings if readings[path]["witness"]), list(readings)[-1])


def _weigh(
    readings: dict[str, Any], due: dict[str, Any] | None, units: list[Unit], due_before: float
) -> dict[str, Any]:
    path = _witnessing(readings)
    reading = readings[path]
    if reading["witness"] and reading["changed_at"] < due_before:
        due = {"path": path, "witness": reading["witness"]}
    elif due and not any(unit.path == due["path"] for unit in units):
        due = None  # its agent has deleted it, so it could never be sent again
    return {"readings": readings, "due": due}


def _for_report(found: dict[str, Any]) -> dict[str, Any]:
    readings = list(found["readings"].values())
    telling = next((r for r in readings if r["has_events"] or r["problem"]), readings[0])
    witnessing = found["readings"][_witnessing(found["readings"])]
    unreadable = "" if telling["has_events"] else telling["problem"]
    return {
        "unreadable": unreadable,
        "unreadable_path": unreadable and list(found["readings"])[readings.index(telling)],
        "was_cut": readings[-1]["was_cut"],
        "prompted_at": witnessing["prompted_at"],
        "latest": witnessing["witness"],
        "due": found["due"] and found["due"]["witness"],
    }


def _times_of(path: str) -> tuple[float, float]:
    """When a unit was last written, and when it last changed in any way, as by being copied in."""
    written = changed = 0.0
    inside = [entry.path for entry in entries(path)] if os.path.isdir(path) else []
    for name in inside or [path]:
        with suppress(OSError):
            status = os.stat(name)
            written, changed = max(written, status.st_mtime), max(changed, status.st_ctime)
    if not path.endswith(".jsonl"):
        with suppress(OSError):
            log = os.stat(f"{path}-wal")
            if log.st_size:  # a reader may create an empty one
                written, changed = max(written, log.st_mtime), max(changed, log.st_mtime)
    return written, changed
