"""Ranks in two steps: FTS5 picks the best chunks, then their passages are compared."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection, Iterable

from fleetmem.core.index import passages
from fleetmem.core.index.query import Term

CHUNKS_PER_FAMILY = 3
USUAL_CHARS = 4000
WHOLE_CHUNK_SHARE = 0.7  # of a score, against 1 for the best window


class Candidate:
    """A chunk with its best window."""

    def __init__(self, db: sqlite3.Connection, chunk_id: int, finder: passages.Finder) -> None:
        self.note, self.family, self.number, self.marks, head, self.text = db.execute(
            """SELECT note, family, number, marks, head, text
            FROM chunks JOIN notes ON notes.id = note WHERE chunks.id = ?""",
            (chunk_id,),
        ).fetchone()
        self.places = places = finder.places(self.text)
        self.in_head = finder.places(head)
        window_score, self.window = passages.best_window(places, self.in_head)
        counts = {
            term: len(places.get(term, ())) + (term in self.in_head)
            for term in (*places, *self.in_head)
        }
        whole_score = passages.weigh(counts, len(self.text) / USUAL_CHARS)
        self._text_score = window_score + WHOLE_CHUNK_SHARE * whole_score
        self.standing = 1.0  # what is known of its note, apart from the text

    @property
    def score(self) -> float:
        return self.standing * self._text_score


def rank(
    db: sqlite3.Connection,
    terms: list[Term],
    chunk_ids: Iterable[int],
    count: int,
    excluded: Collection[str] = (),
) -> list[Candidate]:
    """The best chunk of each of the first `count` sessions or notes, best first."""
    families: dict[str, list[int]] = {}
    for chunk_id in chunk_ids:
        row = db.execute(
            "SELECT family FROM chunks JOIN notes ON notes.id = note WHERE chunks.id = ?",
            (chunk_id,),
        ).fetchone()
        if row is None:
            raise sqlite3.DatabaseError("its tables are corrupt")
        if row[0] not in excluded:
            chosen = families.setdefault(row[0], [])
            if len(chosen) < CHUNKS_PER_FAMILY and chunk_id not in chosen:
                chosen.append(chunk_id)
        if len(families) == count:
            break
    finder = passages.Finder(terms)
    best = [
        max((Candidate(db, chunk_id, finder) for chunk_id in chosen), key=lambda c: c.score)
        for chosen in families.values()
    ]
    return sorted(best, key=lambda candidate: -candidate.score)
