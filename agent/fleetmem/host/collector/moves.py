"""Asks the aggregator to move what was filed under a missing folder, once its project is known."""

from __future__ import annotations

from fleetmem.host.collector.policy import CapturePolicy
from fleetmem.host.collector.state import State
from fleetmem.host.connection import Connection


def ask_for_moves(connection: Connection, state: State, policy: CapturePolicy) -> int:
    """Call it once the outbox is sent. Returns how many sessions moved."""
    if "moves" not in connection.welcome:  # an older aggregator
        return 0
    folders, exclusions = policy.exclusions.folders, policy.exclusions
    filed = _learn_what_is_filed(connection, state, policy)
    guessed = {old: folder for old in sorted(filed) if (folder := folders.guessed_from(old))}
    moves = []
    for old, folder in () if policy.has_tag else guessed.items():
        new = folders.project_of(folder)
        if new != old and not exclusions.excludes_folder(folder):
            may_leave = policy.redactor.redact(folder) == folder
            moves.append({"old": old, "new": new, "folder": folder if may_leave else None})
    folders.save()
    reply = connection.ask("move", moves=moves)[0] if moves else {}
    state.set("guessed", [old for old in guessed if old not in reply.get("done", ())])
    state.commit()
    return int(reply.get("sessions", 0))


def _learn_what_is_filed(connection: Connection, state: State, policy: CapturePolicy) -> set[str]:
    """Returns the projects that may be guesses. The store knows of sessions that we do not."""
    projects = set(state.get("guessed") or ())
    while True:
        reply, _ = connection.ask("filed", after=state.get("filed") or 0)
        for cwd, project, branch in reply["sessions"]:
            policy.exclusions.folders.note_filed(cwd, project, branch)
            projects.add(project)
        state.set("filed", reply["position"])
        if not reply["more"]:
            return projects.union(reply["others"])
