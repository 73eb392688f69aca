"""Counts the commands in the session notes that a guard would have stopped."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from fleetmem.core.guards.guard import Guard, pieces
from fleetmem.core.guards.stopping import stopping
from fleetmem.core.index import NoteIndex
from fleetmem.core.index.catalog import names
from fleetmem.core.machines import Known
from fleetmem.core.notes import properties, session_reader


class Matches(NamedTuple):
    commands: list[str]  # the newest sessions' first
    sessions: int  # how many were looked through


def matching(
    index: NoteIndex, read: Callable[[str], str | None], guard: Guard, known: Known
) -> Matches:
    """`read` gives a note's text. Only the notes that hold a piece of the pattern are read."""
    holds = "id IN (SELECT note FROM chunks WHERE instr(text, ?))" if index.searchable else "?"
    piece = max(pieces(guard.pattern), key=len) if index.searchable else True
    with index.snapshot() as db:
        total = db.execute("SELECT count(*) FROM notes WHERE type = 'session' AND part = 1")
        sessions = total.fetchone()[0]
        notes = db.execute(
            f"""SELECT path, hosts, project_id FROM notes WHERE type = 'session' AND {holds}
                ORDER BY updated_at DESC""",
            (piece,),
        ).fetchall()
    found = []
    for path, hosts, project in notes:
        for event in session_reader.read_events(properties.split(read(path) or "")[1]):
            command = event.get("text") or "" if event.get("type") == "command" else ""
            if any(stopping([guard], command, host, project, known) for host in names(hosts)):
                found.append(command)
    return Matches(found, sessions)
