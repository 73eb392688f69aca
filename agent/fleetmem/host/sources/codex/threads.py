"""All of Codex's sessions together: where each rollout is, and what it has been named."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from functools import lru_cache

from fleetmem.core.errors import FleetmemError
from fleetmem.host.sources import files
from fleetmem.host.sources.codex import compressed
from fleetmem.host.sources.contract import Cursor, Sink, Unit
from fleetmem.host.sources.database import Database
from fleetmem.host.sources.fields import Record, checksum, dig, label
from fleetmem.host.sources.jsonl import skim, skim_stream

INDEX = "session_index.jsonl"


def forget() -> None:
    """What is learned here holds for one sync."""
    for cached in (rollouts, title_files, titles, _paths):
        cached.cache_clear()


@lru_cache(maxsize=1)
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


def records(root: str, thread_id: str) -> Iterator[Record]:
    """Look into another session. Its faults are left for its own read to report."""
    path = _paths(root).get(thread_id, "")
    if not path.endswith(".zst"):
        yield from (record for _, record in skim(path))
        return
    try:
        with compressed.opened(path) as stream:
            yield from (record for _, record in skim_stream(stream))
    except (OSError, FleetmemError):
        return


@lru_cache(maxsize=1)
def title_files(root: str) -> list[str]:
    return [
        entry.path
        for entry in files.entries(root)
        if entry.name == INDEX
        or (entry.name.startswith("state_") and entry.name.endswith(".sqlite"))
    ]


@lru_cache(maxsize=1)
def titles(root: str) -> dict[str, str]:
    """The index has every renaming in order. The database fills in for a lost index."""
    named = [
        pair for path in title_files(root) if path.endswith(".sqlite") for pair in _names(path)
    ]
    named += [(entry.get("id"), entry.get("thread_name")) for _, entry in skim(f"{root}/{INDEX}")]
    return {str(thread): str(name) for thread, name in named if label(thread) and label(name)}


def read_titles(root: str, cursor: Cursor, sink: Sink) -> Cursor:
    """A session can be renamed while its rollout stays as it is."""
    seen = {}
    for thread_id, title in titles(root).items():
        seen[thread_id] = checksum(title)
        if cursor.get(thread_id) != seen[thread_id] and (
            first := next(records(root, thread_id), None)
        ):
            sink.session(thread_id, {"cwd": label(dig(first, "payload", "cwd")), "title": title})
    return seen


def _names(path: str) -> list[tuple[object, object]]:
    try:
        with Database(path) as state:
            query = "SELECT id, name FROM threads WHERE name IS NOT NULL"
            return state.connection.execute(query).fetchall()
    except sqlite3.Error:
        return []  # older releases have no such column


@lru_cache(maxsize=1)
def _paths(root: str) -> dict[str, str]:
    return {id_in_name(unit.path): unit.path for unit in rollouts(root)}


def _is_rollout(name: str) -> bool:
    unfinished = os.path.splitext(name)[1] in (".tmp", ".lock")
    return not unfinished and (name.startswith("rollout-") or name.endswith(".jsonl"))
