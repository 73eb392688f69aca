"""Applies a change to a note's text. Pure: the aggregator and the hosts get the same result."""

from __future__ import annotations

from fleetmem.core import vault_paths
from fleetmem.core.memory import guarded
from fleetmem.core.memory.change import Change, Refused
from fleetmem.core.memory.edits import facts, notes, project, state
from fleetmem.core.memory.edits.contract import Edit, Edited, Origin

__all__ = ["Edited", "Origin", "apply", "consequences"]

_EDITS: dict[str, Edit] = {
    "fact": facts.add_fact,
    "lesson": facts.add_lesson,
    "reword": facts.reword,
    "forget": facts.forget,
    "log": state.log,
    "state": state.update,
    "write": notes.write,
    "append": notes.append,
    "objective": project.set_objective,
    "add_task": project.add_task,
    "update_task": project.update_task,
    "journal": project.add_entry,
}


def apply(change: Change, path: str, text: str | None, origin: Origin) -> Edited:
    """`change` has passed `validate.validated`; `text` is None for a new note. Raises Refused."""
    if text and "\r" in text and "\n" not in text:
        raise Refused(f"The lines of {path} end in a bare CR.", "Save it with LF or CRLF endings.")
    edited = _EDITS[change.kind](change, path, text, origin)
    if not change.from_cli and guarded.differ(path, text, edited.text):
        raise guarded.refusal()
    grew = len(edited.text) > len(text or "")
    if grew and len(edited.text.encode()) > vault_paths.MAX_NOTE_BYTES:
        raise Refused(
            f"{path} would be over {vault_paths.MAX_NOTE_BYTES // 2**20} MiB.",
            "Move its older part to another note.",
        )
    return edited


def consequences(change: Change, text: str | None) -> list[Change]:
    """What else must be written because of this change to this text. Apply these first."""
    return project.closing_facts(change, text) if change.kind == "update_task" else []
