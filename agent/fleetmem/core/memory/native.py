"""Native notes: the memory that an agent keeps in its own files, of which the vault has a copy."""

from __future__ import annotations

from typing import TypedDict

TYPE = "agent-memory"  # a copy's `fleetmem_type`
FOLDER = "agent-memory"  # holds the copies, in Meta/ and in each project
PREFACE = "> [!info]"  # ours: in the agent's own text, a callout is escaped


class NativeNote(TypedDict):
    """As it leaves a host."""

    agent: str
    source: str  # the file's path on its host
    section: str  # tells the notes of one file apart
    project: str | None
    former_project: str | None  # as in a session's header
    title: str
    updated_at: str | None
    text: str  # Markdown, not yet escaped


def keeper(host: str | None, agent: str | None) -> str | None:
    """Names an agent on a host, which has its own notes without us."""
    return f"{host}, {agent}" if host and agent else None


def is_in_folder(path: str) -> bool:
    return path.rpartition("/")[0].endswith(f"/{FOLDER}")
