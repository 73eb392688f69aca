"""Finds sessions by what they did: the commits that they made and the files that they edited."""

from __future__ import annotations

import posixpath
import sqlite3

from fleetmem.core.index.catalog import names


def makers_of(db: sqlite3.Connection, commit: str) -> list[tuple[int, str]]:
    """Each note that shows this commit being made, with its hash there, longer or shorter."""
    rows = db.execute(
        "SELECT note, commits FROM work WHERE instr(commits, char(10) || ?)", (commit[:4],)
    )
    return [
        (note, made)
        for note, commits in rows
        for made in names(commits)
        if made.startswith(commit) or commit.startswith(made)
    ]


def editors_of(db: sqlite3.Connection, file: str) -> dict[int, set[str]]:
    """Each note with edits of a path that ends in these whole names, and those paths."""
    ending = _normal(file)
    while ending.startswith(("../", "~/")):
        ending = ending.partition("/")[2]
    ending = "/" + ending.lstrip("/")
    # Only the first part of a session names its folder.
    rows = db.execute(
        """SELECT note, edited, (SELECT max(cwd) FROM notes AS parts JOIN work ON note = parts.id
            WHERE parts.family = notes.family)
        FROM work JOIN notes ON notes.id = note WHERE instr(edited, ? || char(10))""",
        (posixpath.basename(ending),),
    )
    found: dict[int, set[str]] = {}
    for note, edited, cwd in rows:
        for path in names(edited):
            if _normal(posixpath.join("/", cwd or "", path)).endswith(ending):
                found.setdefault(note, set()).add(path)
    return found


def _normal(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))
