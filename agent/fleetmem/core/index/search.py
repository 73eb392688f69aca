"""Ranks in two steps: FTS5 picks the best chunks, then their passages are compared."""

from __future__ import annotations

import sqlite3

from fleetmem.core.index import passages, query
from fleetmem.core.index.catalog import Filter, names
from fleetmem.core.index.query import Term
from fleetmem.core.index.results import Hit

SPARE_CANDIDATES = 10  # sessions looked at closely, beyond those asked for
CHUNKS_PER_FAMILY = 3
USUAL_CHARS = 4000
WHOLE_CHUNK_SHARE = 0.5  # of a score, against 1 for the best window


class Candidate:
    """A chunk with its best window."""

    def __init__(self, db: sqlite3.Connection, chunk_id: int, finder: passages.Finder) -> None:
        self.note, head, self.text = db.execute(
            "SELECT note, head, text FROM chunks WHERE id = ?", (chunk_id,)
        ).fetchone()
        places = finder.places(self.text)
        self.in_head = finder.places(head)
        window_score, self.window = passages.best_window(places, self.in_head)
        counts = {
            term: len(places.get(term, ())) + (term in self.in_head)
            for term in (*places, *self.in_head)
        }
        whole_score = passages.weigh(counts, len(self.text) / USUAL_CHARS)
        self.score = window_score + WHOLE_CHUNK_SHARE * whole_score

    def hit(self, db: sqlite3.Connection) -> Hit:
        return _hit(db, self.note, passages.snippet(self.text, self.window), self.score)


def search(db: sqlite3.Connection, text: str, wanted: Filter, limit: int) -> list[Hit]:
    limit = min(limit, 1_000_000)
    if limit <= 0:
        return []
    if not text.strip():
        return _newest(db, wanted, limit) if wanted[0] else []
    ranked = rank(db, query.parse(db, text), wanted, limit + SPARE_CANDIDATES)
    return [candidate.hit(db) for candidate in ranked[:limit]]


def rank(db: sqlite3.Connection, terms: list[Term], wanted: Filter, count: int) -> list[Candidate]:
    """The best chunk of each of `count` sessions or notes, best first."""
    if not terms:
        return []
    finder = passages.Finder(terms)
    best = [
        max((Candidate(db, chunk_id, finder) for chunk_id in chunk_ids), key=lambda c: c.score)
        for chunk_ids in _best_chunks(db, terms, wanted, count)
    ]
    return sorted(best, key=lambda candidate: -candidate.score)


def _best_chunks(
    db: sqlite3.Connection, terms: list[Term], wanted: Filter, count: int
) -> list[list[int]]:
    condition, values = wanted
    allowed = f"AND +rowid IN ({_chunks_where(condition)})" if condition else ""
    rows = db.execute(
        f"SELECT rowid FROM words WHERE words MATCH ? {allowed} ORDER BY bm25(words), rowid DESC",
        [" OR ".join(term.expression for term in terms), *values],
    )
    families: dict[str, list[int]] = {}
    for (chunk_id,) in rows:
        (family,) = db.execute(
            "SELECT family FROM chunks JOIN notes ON notes.id = note WHERE chunks.id = ?",
            (chunk_id,),
        ).fetchone()
        families.setdefault(family, []).append(chunk_id)
        if len(families) == count:
            break
    rows.close()
    return [chunk_ids[:CHUNKS_PER_FAMILY] for chunk_ids in families.values()]


def _chunks_where(condition: str) -> str:
    # Only the first part of a session knows when it was last active, so one part speaks for all.
    return f"""SELECT id FROM chunks WHERE note IN (
        SELECT id FROM notes WHERE family IN (SELECT family FROM notes WHERE {condition}))"""


def _newest(db: sqlite3.Connection, wanted: Filter, limit: int) -> list[Hit]:
    condition, values = wanted
    rows = db.execute(
        f"""SELECT id, (SELECT min(id) FROM chunks WHERE note = notes.id) AS chunk FROM notes
        WHERE part = 1 AND chunk IS NOT NULL AND {condition}
        ORDER BY updated_at DESC, path LIMIT ?""",
        [*values, limit],
    ).fetchall()
    hits = []
    for note_id, chunk_id in rows:
        (text,) = db.execute("SELECT text FROM chunks WHERE id = ?", (chunk_id,)).fetchone()
        hits.append(_hit(db, note_id, passages.snippet(text, {}), 0.0))
    return hits


def _hit(db: sqlite3.Connection, note_id: int, snippet: str, score: float) -> Hit:
    path, title, session_id, hosts, agent, project, date = db.execute(
        """SELECT path, title, session_id, hosts, agent, project_id, substr(started_at, 1, 10)
        FROM notes WHERE id = ?""",
        (note_id,),
    ).fetchone()
    host = next(iter(names(hosts)), None)
    return Hit(path, title, snippet, round(score, 4), session_id, host, agent, project, date)
