"""Which note a change belongs in, and the names that `read` takes."""

from __future__ import annotations

import unicodedata
from typing import Protocol

from fleetmem.core.agents import FULL_NAMES
from fleetmem.core.memory.change import Change, Refused

MEMORY = "Meta/memory.md"
PROFILE = "Meta/user-profile.md"
LESSONS = "Meta/lessons.md"
LOG = "Meta/agent-log.md"
SESSION_NOTES = "Meta/session-notes.md"
STATES = "Meta/states"
NAMED = {
    "memory": MEMORY,
    "log": LOG,
    "profile": PROFILE,
    "lessons": LESSONS,
    "history": "Meta/session-history.md",
}
NAMED_IN_PROJECT = {
    "project": "index.md",
    "project-memory": "memory.md",
    "tasks": "tasks.md",
    "journal": "journal.md",
}
PROJECT_MEMORY = ("memory.md", "tasks.md", "journal.md")
_NOTE_OF_SCOPE = {"global": MEMORY, "user": PROFILE, "session": SESSION_NOTES}
_NOTE_OF_KIND = {"lesson": LESSONS, "log": LOG}
_PROJECT_NOTE_OF_KIND = {
    "objective": "tasks.md",
    "add_task": "tasks.md",
    "update_task": "tasks.md",
    "journal": "journal.md",
}


class Folders(Protocol):
    def names_in(self, folder: str) -> list[str]: ...


class Notes(Folders, Protocol):
    """What must be looked up, in the vault or in a replica, to place a change."""

    def project_folder(self, project: str) -> str:
        """Also for a project that has none yet."""

    def note_of_item(self, item_id: str) -> str | None: ...


def path_of(change: Change, notes: Notes) -> str:
    kind, fields = change.kind, change.fields
    if kind in ("write", "append"):
        return as_kept(notes, fields["path"])
    if kind == "lesson" and fields.get("scope") == "project":
        return _in_project(change, notes, "memory.md")
    if kind in _NOTE_OF_KIND:
        return as_kept(notes, _NOTE_OF_KIND[kind])
    if kind in _PROJECT_NOTE_OF_KIND:
        return _in_project(change, notes, _PROJECT_NOTE_OF_KIND[kind])
    if kind == "state":
        return state_note(notes, change.by)
    if kind == "fact":
        return _note_of_fact(change, notes)
    path = notes.note_of_item(fields["item"])
    if path is None:
        raise no_such_item(fields["item"])
    return path


def no_such_item(item_id: str) -> Refused:
    return Refused(
        f"There is no memory item {item_id}.",
        "Its id follows the ^ at the end of its line; `fleetmem read memory --ids` lists them.",
    )


def no_project() -> Refused:
    return Refused(
        "It is not clear which project this is for.",
        "Run it in the project's folder, or name that folder.",
    )


def as_kept(notes: Folders, *paths: str) -> str:
    """The first of these notes that exists, or else the first, spelled as the vault spells it.

    Most desktops cannot tell two names apart that differ only in case.
    """
    spelled = [_as_spelled(notes, path) for path in paths]
    return next((path for path, exists in spelled if exists), spelled[0][0])


def _as_spelled(notes: Folders, path: str) -> tuple[str, bool]:
    place, *names = path.split("/")
    found = None
    for name in names:
        present = notes.names_in(place)
        twins = (each for each in present if _folded(each) == _folded(name))
        found = name if name in present else next(twins, None)
        place += f"/{found or name}"
    return place, found is not None


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def state_note(notes: Notes, agent: str) -> str:
    return as_kept(notes, *(f"{STATES}/{name}.md" for name in _spellings(agent)))


def agent_note(notes: Notes, agent: str) -> str:
    return as_kept(notes, *(f"Meta/{name}-memory.md" for name in _spellings(agent)))


def _spellings(agent: str) -> list[str]:
    """People who keep these notes by hand write "claude" for claude-code."""
    agent = FULL_NAMES.get(agent, agent)
    return [agent, *(short for short, full in FULL_NAMES.items() if full == agent)]


def _note_of_fact(change: Change, notes: Notes) -> str:
    scope, role = change.fields.get("scope", "global"), change.fields.get("role")
    if scope == "project":
        return _in_project(change, notes, f"agents/{role}/memory.md" if role else "memory.md")
    if scope == "agent":
        owner = role or change.author.agent
        if not owner:
            raise Refused("An agent's fact needs that agent's name.", "Give it with --agent.")
        return agent_note(notes, owner)
    if role:
        raise Refused(f"A fact of scope {scope} has no role.", "Use the scope project or agent.")
    if scope == "session" and not change.author.session:
        raise Refused("A session's fact needs that session's id.", "Give it with --session.")
    return as_kept(notes, _NOTE_OF_SCOPE[scope])


def _in_project(change: Change, notes: Notes, name: str) -> str:
    if not change.author.project:
        raise no_project()
    return as_kept(notes, f"{notes.project_folder(change.author.project)}/{name}")
