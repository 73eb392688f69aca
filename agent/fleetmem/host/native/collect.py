"""What may leave this host of a memory file: in its project, less what is excluded, redacted."""

from __future__ import annotations

import os
import re
from functools import cached_property

from fleetmem.core import times, vault_paths
from fleetmem.core.errors import FleetmemError
from fleetmem.core.memory import items, statements
from fleetmem.core.memory.erased import Erased
from fleetmem.core.memory.native import NativeNote
from fleetmem.core.memory.outline import Outline
from fleetmem.core.notes import escape
from fleetmem.core.notes.properties import BOM
from fleetmem.core.project import ids
from fleetmem.core.redaction import Redactor
from fleetmem.core.session import shorten
from fleetmem.host.collector import folder_search
from fleetmem.host.collector.collect import Problem
from fleetmem.host.collector.policy import CapturePolicy
from fleetmem.host.memory import erase, ledger_copy
from fleetmem.host.native import reading
from fleetmem.host.native.reading import Note
from fleetmem.host.native.stores import File
from fleetmem.host.settings import Settings
from fleetmem.host.sources.contract import Clue

MAX_FILE_BYTES = 2 * 2**20
_MAX_TITLE_CHARS = 200


class NativeCollector:
    def __init__(self, settings: Settings, policy: CapturePolicy) -> None:
        self._settings, self._policy, self._exclusions = settings, policy, policy.exclusions
        self.problems: list[Problem] = []

    def notes_of(self, file: File) -> list[NativeNote] | None:
        """None, and a problem, if the file cannot be read now."""
        try:
            text, changed_at = _content(file.path)
            notes = [self._outgoing(file, note, changed_at) for note in reading.read(file, text)]
            return [note for note in notes if note]
        except OSError as error:
            why = str(error.strerror)
        except FleetmemError as error:
            why = error.cause
        except Exception as error:  # even a bug costs only this file; its message could quote it
            why = f"{type(error).__name__} in the reader"
        path = self._policy.redactor.redact(file.path)
        self.problems.append(Problem(file.agent, path, f"cannot be read: {why}", 1))
        return None

    def _outgoing(self, file: File, note: Note, changed_at: str | None) -> NativeNote | None:
        folders = note.folders or self._remembered_folders(note)
        if self._is_excluded(file, note._replace(folders=folders)):
            return None
        text = note.text if folders else self._without_excluded(file, note)
        project = self._project_of(folders[0]) if folders else self._guessed_project(note)
        text = self._redacted(text, project)
        if not items.of_native_text(escape.prose(text), project):
            return None
        redact = self._policy.redactor.redact
        title = shorten(redact(note.title), _MAX_TITLE_CHARS)
        return NativeNote(
            agent=file.agent,
            source=redact(_as_typed(file.path)),
            section=title if note.is_section else "",
            project=project,
            former_project=self._policy.former_project(folders[0], None) if folders else None,
            title=title,
            updated_at=changed_at,
            text=text,
        )

    def _remembered_folders(self, note: Note) -> list[str]:
        """Agents keep their memory longer than their sessions, and than a checkout lasts."""
        if not note.clue or note.clue[0] != "slug":
            return []
        wanted = folder_search.words(note.clue[1])
        known = dict.fromkeys([*self._exclusions.past_projects, *self._exclusions.folders.paths()])
        return [folder for folder in known if folder_search.words(folder) == wanted]

    def _is_excluded(self, file: File, note: Note) -> bool:
        """Each folder is judged as a session begun there would be."""
        clues: list[tuple[Clue, str]] = [("folder", f) for f in (*note.folders, *note.learned_in)]
        for kind, value in clues or filter(None, [note.clue]):
            name = file.agent, f"memory {kind} {value}"
            self._exclusions.note_clue(name, kind, value)
            if self._exclusions.excludes(name):
                return True
        return False

    def _without_excluded(self, file: File, note: Note) -> str:
        """Of a note with no folder: the memories that name no excluded folder or project."""
        names, outline = self._exclusions.is_named_in, Outline(note.text)
        whole = note.text if note.is_one_memory else ""
        if names(f"{note.title}\n{os.path.basename(file.path)}\n{whole}"):
            return ""
        going = {number for number, line in enumerate(outline.raw) if names(line)}
        spans = [
            range(block.start, block.end) for block, _ in statements.with_sequels(outline.blocks())
        ]
        going.update(*(span for span in spans if not going.isdisjoint(span)))
        going.update(*(range(s.heading, s.end) for s in outline.sections if s.heading in going))
        return reading.without_lines(outline, going)

    def _project_of(self, folder: str) -> str:
        """Origins that are older than what `Folders` knows may have more than a guess."""
        project = self._policy.project_of(folder, None)
        is_guess = project == ids.of_root(ids.real_path(folder)) and not os.path.isdir(folder)
        return self._exclusions.past_projects.get(folder, project) if is_guess else project

    def _guessed_project(self, note: Note) -> str | None:
        """A project's note must not pass for one that holds everywhere.

        A slug does not tell `app-docs` from `app/docs`, so what is around that path says nothing.
        """
        if not note.clue:
            return None
        folder = "/" + "/".join(filter(None, note.clue[1].split("-")))
        return self._settings.project or self._exclusions.folders.own_project(folder, None)

    def _redacted(self, text: str, project: str | None) -> str:
        """An item is known by its words, which a later `scrub` changes: look for it before that."""
        redacted = self._policy.redactor.redact(text)
        if redacted == text:
            return text
        before_scrubs = Redactor(self._settings.redact_patterns).redact(text)
        kept = self._erased.clean_native(before_scrubs, project)
        return redacted if kept == before_scrubs else self._policy.redactor.redact(kept)

    @cached_property
    def _erased(self) -> Erased:
        return erase.erased_by(ledger_copy.texts())


def _content(path: str) -> tuple[str, str | None]:
    with open(path, "rb") as file:
        status = os.fstat(file.fileno())
        if status.st_size > MAX_FILE_BYTES:
            raise FleetmemError(f"it is larger than {MAX_FILE_BYTES // 2**20} MiB")
        text = vault_paths.decode("it", file.read()).removeprefix(BOM)
    return re.sub(r"\r\n?", "\n", text), times.normalize(status.st_mtime)


def _as_typed(path: str) -> str:
    home = os.path.realpath(os.path.expanduser("~"))
    return f"~{path.removeprefix(home)}" if path.startswith(f"{home}/") else path
