"""Reads one cycle back from the journal, sorted by what came of each session."""

import re
from collections.abc import Callable
from typing import NamedTuple

from fleetmem.aggregator.dream import journal
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.vault import subjects
from fleetmem.core.notes import escape
from fleetmem.core.session import shorten

_HEADING = re.compile(r"^#+ ", re.M)
_BULLET = re.compile(r"^\S.*(?:\n[ \t].*)*", re.M)  # with what is indented under it
# How `journal.described` begins for a change.
_WRITTEN = re.compile(r"\s+- (New|Replace|Retire|Known already as \S+ retire) ")
_READING = re.compile(r"- (?:\[\[.*?\]\]|.*?): (?P<what>.*) %%of (?P<tag>\w+)%%")


class Entry(NamedTuple):
    """A cycle's lines of Markdown. What a session gave is indented under its link."""

    path: str
    learned: list[str]
    passed_over: list[str]
    steps: list[str]


def find(aggregator: Aggregator, number: int, read: Callable[[str], str | None]) -> Entry | None:
    """Looks in the newest journal first. An older one has its last day in its name."""
    journals = sorted(
        journal.paths(aggregator.vault), key=lambda path: (" until " not in path, path)
    )
    for path in reversed(journals):
        text = read(path) or ""
        if headings := [found for found in journal.CYCLE.finditer(text) if int(found[1]) == number]:
            below = text[headings[-1].end() :].partition("\n")[2]
            return _sorted_out(aggregator, path, _HEADING.split(below, maxsplit=1)[0])
    return None


def _sorted_out(aggregator: Aggregator, path: str, text: str) -> Entry:
    listed = aggregator.store.column("SELECT identity FROM listed")
    identities = {journal.tag_of(identity): identity for identity in listed}
    found, quiet = Entry(path, [], [], []), []
    for bullet in _BULLET.findall(text):
        head, *below = bullet.split("\n")
        if not (reading := _READING.match(head)):
            found.steps.extend([head, *below])
            continue
        if identity := identities.get(reading["tag"]):
            head = f"- {_titled_link(aggregator, identity)}: {reading['what']}"
        written = [line for line in below if _WRITTEN.match(line)]
        others = [line for line in below if not _WRITTEN.match(line)]
        found.learned.extend([head, *written] if written else [])
        found.passed_over.extend([head, *others] if others else [])
        quiet += [] if below else [head]
    found.passed_over.extend(quiet)
    return found


def _titled_link(aggregator: Aggregator, identity: str) -> str:
    """As the session is called today: its note may have been renamed since."""
    session = aggregator.archive.get(identity)
    if session is None:
        return "a session"
    title = aggregator.notes.link(subjects.session(identity), shorten(session.topic))
    return f"{title} ({escape.inline(', '.join([*session.hosts, session.agent]))})"
