"""Where Codex keeps rollouts and titles."""

from __future__ import annotations

import os

from fleetmem.host.sources import files, per_sync
from fleetmem.host.sources.contract import Unit

INDEX = "session_index.jsonl"


@per_sync.cache(1)
def rollouts(root: str) -> list[Unit]:
    """While a rollout exists both plain and compressed, the plain one counts."""
    units = [
        unit
        for folder in ("sessions", "archived_sessions")
        for unit in files.walk(f"{root}/{folder}", 3, _is_rollout)
    ]
    redundant = {f"{unit.path}.zst" for unit in units}
    return [unit for unit in units if unit.path not in redundant]


def id_in_name(path: str) -> str:
    name = files.stem(path)
    return name[-36:] if files.is_uuid(name[-36:]) else name


@per_sync.cache(1)
def title_files(root: str) -> list[str]:
    return [
        entry.path
        for entry in files.entries(root)
        if entry.name == INDEX
        or (entry.name.startswith("state_") and entry.name.endswith(".sqlite"))
    ]


def _is_rollout(name: str) -> bool:
    unfinished = os.path.splitext(name)[1] in (".tmp", ".lock")
    return not unfinished and (name.startswith("rollout-") or name.endswith(".jsonl"))
