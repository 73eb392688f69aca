"""How a project is worked on: its routines, rules, lessons and files."""

from __future__ import annotations

import re

from fleetmem.core.index import NoteIndex
from fleetmem.core.notes import project_note
from fleetmem.host.recall.packet import Entry, Reader, item_entry

ROUTINES = "How this project is built and checked"
RULES = "Rules of this project"
LESSONS = "Lessons of this project"
_PURPOSE = r"\b(?:build|built|compil|test|lint|typecheck|type.check|format|fmt|check|verif|ci\b)"
_ASKS_WHAT_TO_RUN = (
    rf"(?is)\b(?:how (?:do|to|is|are|can|should)|run|commands?)\b.*{_PURPOSE}"
    rf"|{_PURPOSE}.*\b(?:run|commands?)\b|^\W*{_PURPOSE}\w*\W*$"
    r"|\b(?:what|which)\b.*\b(?:run|commands?)\b|\bbefore\b.*\b(?:commit|push)"
)


def routines(read: Reader, folder: str) -> list[Entry]:
    path, reason = f"{folder}/index.md", "run in many sessions of this project"
    return [
        Entry(ROUTINES, text, reason, source, path=path)
        for text, source, _ in project_note.bullets(read(path) or "", project_note.ROUTINES)
    ]


def routines_asked_for(
    index: NoteIndex, read: Reader, project: str | None, query: str
) -> list[Entry]:
    """For a question such as "what do I run before a commit?"."""
    folder = project and re.search(_ASKS_WHAT_TO_RUN, query[:500]) and index.project_folder(project)
    return routines(read, folder) if folder else []


def new_rules(read: Reader, folder: str) -> list[Entry]:
    """Those that the nightly run has not yet made items of."""
    path, reason = f"{folder}/index.md", "said by the user in this project"
    return [
        Entry(RULES, text, reason, ", ".join(filter(None, [day, session])), path=path)
        for text, day, session in project_note.bullets(read(path) or "", project_note.NEW_RULES)
    ]


def files(read: Reader, folder: str) -> list[Entry]:
    path, reason = f"{folder}/index.md", "edited in many sessions of this project"
    names = [text for text, _, _ in project_note.bullets(read(path) or "", project_note.FILES)]
    return [Entry(project_note.FILES, ", ".join(names), reason, path, path=path)] if names else []


def general_lessons(index: NoteIndex, project: str) -> list[Entry]:
    """Those that hold everywhere, and were learned here."""
    reason = "learned in a session of this project"
    return [item_entry(LESSONS, item, reason) for item in index.lessons_learned_in(project)]
