"""Runs each check's `observe`. A sync must be cheap, so it reuses recent answers."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from fleetmem import __version__
from fleetmem.core import files
from fleetmem.core.home import host_path
from fleetmem.host import checks
from fleetmem.host.sources.files import stamp

REUSE_SECONDS = 600


class Observation:
    """Given to a check's `observe`: its inputs, and how long its answer may be reused."""

    def __init__(
        self, last_sync: dict[str, Any], probes: Sequence[dict[str, Any]], is_awaited: bool
    ) -> None:
        self.last_sync = last_sync
        self.probes = probes  # those of the inventory that run on this host
        self.is_awaited = is_awaited  # a person or the aggregator is waiting, so be quick
        self.stamps: dict[str, str] = {}
        self.may_be_reused = True

    def watch(self, *paths: str) -> None:
        """Reuse the answer only until one of these files or folders changes."""
        self.stamps.update({path: stamp(path) for path in paths})

    def do_not_reuse(self) -> None:
        """For a fault whose repair changes no file, so that the next sync clears it."""
        self.may_be_reused = False


def observe_all(
    last_sync: dict[str, Any], probes: Sequence[dict[str, Any]], afresh: bool
) -> dict[str, Any]:
    """Each check's observation, by its name."""
    path, now = host_path("last-observation.json"), time.time()
    kept = {} if afresh else _kept(path)
    basis = [__version__, last_sync.get("problem_count"), list(probes)]
    before = kept.get("entries") if kept.get("basis") == basis else None
    entries: dict[str, Any] = {}
    for name in checks.CHECKS:
        entry = before.get(name) if isinstance(before, dict) else None
        if not _is_reusable(entry, now):
            observation = Observation(last_sync, probes, is_awaited=afresh)
            observed = _observe(name, observation)
            entry = {
                "seen": observed,
                "stamps": observation.stamps,
                "at": now if observation.may_be_reused else 0,
            }
        entries[name] = entry
    if entries != before and last_sync:
        with suppress(OSError):
            files.write_record(path, {"basis": basis, "entries": entries}, durable=False)
    return {name: entry["seen"] for name, entry in entries.items()}


def _kept(path: str) -> dict[str, Any]:
    try:
        return files.read_record(path)
    except PermissionError:  # it is about to be replaced
        return {}


def _is_reusable(entry: Any, now: float) -> bool:
    try:
        is_recent = "seen" in entry and 0 <= now - entry["at"] < REUSE_SECONDS
        return is_recent and all(stamp(path) == was for path, was in entry["stamps"].items())
    except (KeyError, TypeError, AttributeError):
        return False


def _observe(name: str, observation: Observation) -> dict[str, Any]:
    try:
        return checks.load(name).observe(observation)
    except Exception as error:  # even a bug costs only this check
        from fleetmem.core.faults import explain_fault

        observation.do_not_reuse()
        fault = explain_fault(error)
        if fault is None:  # its message could quote a conversation
            return {"error": f"The check met a bug ({type(error).__name__})."}
        return {"error": fault.cause, "remedy": fault.remedy}
