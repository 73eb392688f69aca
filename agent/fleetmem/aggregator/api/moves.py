"""Carries out a host's request to move what it had filed under a missing folder."""

from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.memory import native, project_merge, user_edits
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.sessions import refile
from fleetmem.aggregator.sessions.delete import is_forgotten_project
from fleetmem.aggregator.sessions.schema import Name
from fleetmem.aggregator.store import Store
from fleetmem.aggregator.validation import explain_invalid
from fleetmem.core.project import ids


class _Move(BaseModel):
    old: Name
    new: Name
    folder: str | None  # whose path gave the old id; None if that may not leave its host


_MOVES = TypeAdapter(list[_Move])


def filed(store: Store, host: Host, after: int) -> dict[str, Any]:
    """Where the host's sessions are filed, and the `others` that may hold something of its own."""
    others = native.projects_of(store, host)
    if host.policy.vault != "none":  # a hook may have written to a folder's id before any sync
        others += store.column(
            """SELECT id FROM projects
               WHERE NOT EXISTS (SELECT 1 FROM sessions WHERE project = projects.id)"""
        )
    return refile.filed(store, host, after) | {"others": others}


def take(aggregator: Aggregator, host: Host, records: list[Any]) -> dict[str, Any]:
    """The host asks again at each sync for those that are not `done`."""
    try:
        moves = _MOVES.validate_python(records)
    except ValidationError as error:
        raise explain_invalid(error, "field", "") from None
    done, sessions = [], 0
    with aggregator.store.lock:
        user_edits.apply_user_edits(aggregator)
        for move in moves:
            with aggregator.store.transaction():
                moved, is_done = _take_one(aggregator, host, move)
            done += [move.old] * is_done
            sessions += moved
        user_edits.apply_user_edits(aggregator)  # which begins by moving the notes
    return {"done": done, "sessions": sessions}


def _take_one(aggregator: Aggregator, host: Host, move: _Move) -> tuple[int, bool]:
    old, new = move.old, move.new
    if old == new or is_forgotten_project(aggregator.ledger, old):
        return 0, True
    if is_forgotten_project(aggregator.ledger, new):
        refile.refuse_arriving(aggregator, host, old)
        return 0, False
    is_proven = move.folder is not None and ids.of_root(move.folder) == old
    moved = refile.move(aggregator, host, old, new, shared_too=is_proven)
    native.move(aggregator, host, old, new)
    if refile.is_in_use(aggregator.store, old):  # the last host to leave takes the memory along
        return moved, True
    return moved, project_merge.begin(aggregator, host, old, new, is_proven)
