"""One fact or lesson. Kept apart from the parser, which the prompt hook has no time to import."""

# No postponed annotations: a NamedTuple would compile them, which is slow for a hook.
from typing import NamedTuple, Optional

SCOPES = ("global", "user", "project", "agent", "session")
LESSON_SCOPES = ("global", "project")
LESSONS_HEADING = "Lessons"  # in a project's memory, what stands under it is a lesson


class Item(NamedTuple):
    id: str  # "m-3a9c1f", without the caret
    text: str  # unescaped, on one line
    date: Optional[str]
    kind: str  # "fact" or "lesson"
    category: str
    scope: str  # a lesson's is "global" or "project"
    owner: Optional[str]  # the project id, agent or session id that the scope refers to
    topic: Optional[str]  # the heading above it
    source: Optional[str]  # "desk, codex"
    source_path: Optional[str]  # the link's target, as written
    path: str
    first_line: int  # counted from 1 over the whole note; only "\n" ends a line
    last_line: int  # inclusive, with wrapped lines and sub-bullets
    id_written: bool
    keeper: Optional[str] = None  # of a native note's item: "desk, codex"
    cues: str = ""  # what a user might type when it matters; indexed, and never shown
    machine: str = ""  # that it is about, as typed
    guards: str = ""  # their patterns, one to a line
    asks: bool = False  # its guards ask the person, rather than refuse
    checks: str = ""  # such as "port:8920", one to a line
    verdict: str = ""  # on those, from the aggregator and not from the note; see `fact_checks`
