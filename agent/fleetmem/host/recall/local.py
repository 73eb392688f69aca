"""This host's side of recall: its index, its notes, its name and how fresh they are."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence

from fleetmem.core import files
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import host_path
from fleetmem.core.index import NoteIndex
from fleetmem.host.recall import decide
from fleetmem.host.recall.packet import Asker, Packet, Reader
from fleetmem.host.settings import Settings

STALE_SECONDS = 3600
NO_CONTEXT = "Nothing is known about this project yet, and there is no profile or working state."


def context(
    index: NoteIndex, read: Reader, asker: Asker, settings: Settings, room: int | None = None
) -> Packet:
    """The start packet on request, even where the settings turn it off for hooks."""
    direct, notices = settings._replace(recall="direct"), stale_notices(time.time())
    return decide.at_start(index, read, asker, direct, notices=notices, room=room)


def open_index() -> NoteIndex:
    return NoteIndex(host_path("index.db"), readonly=True)


def require_index() -> NoteIndex:
    """Raises if there is no index, which would otherwise look like an empty memory."""
    index = open_index()
    if not index.is_built:
        index.close()
        raise FleetmemError(
            "This machine has no copy of the memory yet, or no index of it.",
            "Run `fleetmem sync` if it has joined an aggregator, or `fleetmem up` to start one.",
        )
    return index


def reader(index: NoteIndex) -> Reader:
    """Of the replica, with this host's queued changes."""
    from fleetmem.host.memory.overlay import View

    return View(index).read


def project_of(workspaces: Sequence[str], settings: Settings) -> str | None:
    """With several roots, none is guessed."""
    if settings.project:
        return settings.project
    if len(workspaces) != 1:
        return None
    if not os.path.isdir(workspaces[0]):  # such as a worktree that was removed in mid-session
        from fleetmem.host.collector.folders import Folders

        return Folders(settings.isolate_worktrees).project_of(workspaces[0])
    from fleetmem.core.project import identify

    return identify(workspaces[0], isolate_worktrees=settings.isolate_worktrees)


def deleted_working_folder() -> str:
    """As the shell named it. Empty if none did."""
    folder = os.environ.get("PWD", "")
    return folder if os.path.isabs(folder) and not os.path.isdir(folder) else ""


def existing_folder(workspace: str) -> str:
    """A mistyped folder would pass for a new project, and nothing stored there would be found."""
    folder = workspace if "\0" in workspace else os.path.expanduser(workspace)
    if not (os.path.isabs(folder) and os.path.isdir(folder)):
        raise FleetmemError(
            f"The workspace {workspace[:200]!r} is not a folder on this host.",
            "Give the absolute path of the project's folder.",
        )
    return folder


def host_name() -> str | None:
    """As the aggregator knows this host."""
    welcome = _last_sync().get("welcome")
    return welcome.get("name") if isinstance(welcome, dict) else None


def synced_at() -> str:
    """Empty if this host has never synced."""
    return str(_last_sync().get("succeeded_at") or "")


def stale_notices(now: float) -> list[str]:
    """A sentence if the replica is old enough to mislead."""
    from fleetmem.core import times

    at = times.normalize(synced_at())
    if not os.path.exists(host_path("enrolment.json")):
        return []
    if at and now - times.to_seconds(at) < STALE_SECONDS:
        return []
    age = "it has never been synced"
    if at:
        from fleetmem.core.durations import ago

        age = f"it was last synced {ago(now - times.to_seconds(at))}"
    failing = " Syncing fails: `fleetmem doctor` says why." if _last_sync().get("error") else ""
    return [f"This host's copy of the memory is stale: {age}.{failing}"]


def _last_sync() -> dict[str, object]:
    """As `report.last_sync`, which would import the whole collector."""
    return files.read_record(host_path("last-sync.json"))
