"""Memory as commands, hooks and the MCP server use it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from fleetmem.core import vault_paths
from fleetmem.core.memory import change, journal, note_paths, tasks
from fleetmem.core.memory.change import Author, Change, Receipt
from fleetmem.core.memory.versions import version_of
from fleetmem.core.notes import properties
from fleetmem.host.memory import guards
from fleetmem.host.memory.access import Access, OnHost, Reader

NAMES = (*note_paths.NAMED, "state", "agent-memory", *note_paths.NAMED_IN_PROJECT)


class Note(NamedTuple):
    path: str
    text: str
    version: str  # what `write_note` needs to overwrite it


class ProjectState(NamedTuple):
    folder: str
    objective: str | None
    tasks: list[tasks.Task]  # closed ones too, in the note's order
    journal: list[journal.Entry]  # newest first


class Memory:
    """Reads never use the network, and include this host's queued changes.

    A write returns a receipt, or raises `change.Refused`. It waits a few seconds at most.
    Only `from_cli` may add or remove a guard; otherwise a lesson's guard is proposed for review.
    """

    def __init__(
        self, author: Author, access: Access | None = None, from_cli: bool = False
    ) -> None:
        self.author, self._from_cli = author, from_cli
        self._access = access or OnHost()

    def read_note(self, path: str) -> Note | None:
        return _note(self._access.look(), path)

    def read(self, name: str) -> list[Note]:
        """The existing notes that a name in NAMES stands for, or the one at a path."""
        notes = self._access.look()
        found = (_note(notes, path) for path in self._paths_for(name, notes))
        return [note for note in found if note]

    def list_notes(self, folder: str = "") -> list[str]:
        paths, folder = self._access.look().paths(), folder.strip("/")
        if folder:
            vault_paths.checked(folder)
        return [path for path in paths if not folder or vault_paths.is_inside(path, folder)]

    def project_state(self) -> ProjectState:
        notes = self._access.look()
        folder = notes.project_folder(self._project())
        task_text, journal_text = (
            notes.read(note_paths.as_kept(notes, f"{folder}/{name}")) or ""
            for name in ("tasks.md", "journal.md")
        )
        return ProjectState(
            folder, tasks.objective(task_text), tasks.parse(task_text), journal.parse(journal_text)
        )

    def list_tasks(self, closed_too: bool = False) -> list[tasks.Task]:
        return [task for task in self.project_state().tasks if closed_too or task.is_open]

    def add_fact(
        self,
        text: str,
        scope: str = "global",
        category: str | None = None,
        role: str | None = None,
        cues: Sequence[str] = (),
        machine: str | None = None,
        check: str | None = None,
    ) -> Receipt:
        """`role` names whose memory it is: with the scope agent, or within a project."""
        machine = machine and guards.fleet_name(machine)
        attributes = {"cues": cues or None, "machine": machine, "check": check}
        return self._one("fact", text=text, scope=scope, category=category, role=role, **attributes)

    def add_lesson(
        self,
        text: str,
        topic: str | None = None,
        scope: str = "global",
        cues: Sequence[str] = (),
        machine: str | None = None,
        guard: str | None = None,
        ask: bool = False,
    ) -> Receipt:
        # What need not be said is left out, since an older aggregator refuses unknown fields.
        narrower = None if scope == "global" else scope
        machine = machine and guards.fleet_name(machine)
        attributes = {"cues": cues or None, "machine": machine, "guard": guard, "ask": ask or None}
        return self._one("lesson", text=text, topic=topic, scope=narrower, **attributes)

    def forget(self, item_id: str) -> Receipt:
        return self._one("forget", item=item_id.strip().lstrip("^"))

    def log(self, text: str) -> Receipt:
        return self._one("log", text=text)

    def update_state(
        self,
        focus: str | None = None,
        milestones: Sequence[str] = (),
        reminders: Sequence[str] = (),
        done: Sequence[str] = (),
    ) -> Receipt:
        """The focus is replaced; milestones and reminders are added; `done` removes reminders."""
        return self._one(
            "state", focus=focus, milestones=milestones, reminders=reminders, done=done
        )

    def write_note(self, path: str, text: str, version: str | None = None) -> Receipt:
        """Raises `change.Conflict` unless the note is new, or `version` is still its own."""
        return self._one("write", path=path, text=text, version=version or None)

    def append_note(self, path: str, text: str) -> Receipt:
        return self._one("append", path=path, text=text)

    def set_objective(self, text: str) -> Receipt:
        return self._one("objective", text=text)

    def add_task(
        self,
        title: str,
        description: str | None = None,
        goal: str | None = None,
        assignee: str | None = None,
    ) -> Receipt:
        return self._one(
            "add_task",
            title=title,
            description=description or None,
            goal=goal or None,
            assignee=assignee or None,
        )

    def update_task(
        self,
        task_id: str,
        status: str | None = None,
        assignee: str | None = None,
        title: str | None = None,
        summary: str | None = None,
    ) -> Receipt:
        """The status `doing` puts the author on the task. An empty assignee takes everyone off."""
        return self._one(
            "update_task",
            task=task_id.strip().lstrip("^"),
            status=status,
            assignee=assignee,
            title=title,
            summary=summary or None,
        )

    def wrap_up(
        self,
        summary: str,
        next_steps: Sequence[str] = (),
        decisions: Sequence[str] = (),
        focus: str | None = None,
    ) -> Receipt:
        """A journal entry, a fact for each decision, and the agent's state. Returns the first's."""
        changes = [change.new("journal", self.author, text=summary, next_steps=next_steps)]
        changes += [
            change.new("fact", self.author, text=text, scope="project", category="decision")
            for text in decisions
        ]
        if self.author.agent or focus:
            changes.append(change.new("state", self.author, milestones=[], focus=focus or None))
        self._project()
        return self._submit(changes)

    def _one(self, kind: str, **fields: object) -> Receipt:
        return self._submit([change.new(kind, self.author, **fields)])

    def _submit(self, changes: list[Change]) -> Receipt:
        receipts = self._access.submit([c._replace(from_cli=self._from_cli) for c in changes])
        for receipt in receipts:
            receipt.raise_refusal()
        return receipts[0]

    def _project(self) -> str:
        if not self.author.project:
            raise note_paths.no_project()
        return self.author.project

    def _paths_for(self, typed: str, notes: Reader) -> list[str]:
        name, agent = typed.strip().lower(), self.author.agent
        if name == "history" and (generated := _generated_history(notes)):
            return [generated]
        if name in note_paths.NAMED:
            return [note_paths.as_kept(notes, note_paths.NAMED[name])]
        if name in note_paths.NAMED_IN_PROJECT:
            folder = notes.project_folder(self._project())
            return [note_paths.as_kept(notes, f"{folder}/{note_paths.NAMED_IN_PROJECT[name]}")]
        if name == "state":
            every = _notes_in(notes, note_paths.STATES, ".md")
            return [note_paths.state_note(notes, agent)] if agent else every
        if name == "agent-memory":
            every = _notes_in(notes, vault_paths.META, "-memory.md")
            return [note_paths.agent_note(notes, agent)] if agent else every
        return [typed if notes.read(vault_paths.checked(typed)) is not None else f"{typed}.md"]


def _generated_history(notes: Reader) -> str | None:
    """It has a suffix where a person already kept a note of its name."""
    stem = vault_paths.HISTORY.removesuffix(".md").lower()
    for path in _notes_in(notes, vault_paths.META, ".md"):
        text = notes.read(path) if path.lower().startswith(stem) else None
        if text and "fleetmem_id" in properties.read(text):
            return path
    return None


def _notes_in(notes: Reader, folder: str, ending: str) -> list[str]:
    paths = {f"{folder}/{name}" for name in notes.names_in(folder) if name.lower().endswith(ending)}
    return sorted(
        p for p in paths if vault_paths.is_safe(p) and not vault_paths.is_conflict_copy(p)
    )


def _note(notes: Reader, path: str) -> Note | None:
    text = notes.read(vault_paths.checked(path))
    return None if text is None else Note(path, text, version_of(text))
