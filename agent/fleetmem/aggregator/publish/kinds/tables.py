"""Markdown tables for the listings."""

from collections.abc import Iterable, Sequence

from fleetmem.aggregator.archive.model import Session
from fleetmem.aggregator.vault import subjects
from fleetmem.aggregator.vault.generated import GeneratedNotes
from fleetmem.core.notes import escape
from fleetmem.core.session import shorten

MAX_ROWS = 250  # Obsidian lays out a whole table at once


def table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """The cells are Markdown already."""
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def of_sessions(notes: GeneratedNotes, sessions: Iterable[Session]) -> str:
    rows = [
        (
            session.date,
            session_link(notes, session),
            escape.cell(shorten(session.gist)),
            session.steps,
            escape.cell(session.agent),
            escape.cell(", ".join(session.hosts)),
            escape.cell(session.id),
        )
        for session in sessions
    ]
    return table(("Date", "Topic", "Outcome or preview", "Steps", "Agent", "Host", "ID"), rows)


def session_link(notes: GeneratedNotes, session: Session) -> str:
    subject = subjects.session(session.identity)
    return notes.link(subject, shorten(session.topic, 70), in_table=True)


def document(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs)) + "\n"
