"""The first step of ranking: which chunks deserve a close look.

BM25 costs about a microsecond a matching chunk, which is too much for a long question in a large
index. There, only chunks that could plausibly win are scored; the others follow if too few did.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from itertools import islice

from fleetmem.core.index.catalog import Filter
from fleetmem.core.index.query import Term

BUDGET = 2000  # chunks to score
UBIQUITOUS = 0.5  # FTS5 gives no weight to a term that this share of the chunks hold
WIDE_SHARE = 0.15  # of all notes
NEAR_TERMS = 4
NEAR_WORDS = 30
NEAR_BESIDE_RARE = 8  # places kept for chunks where common terms stand close together

_MATCHING = "SELECT rowid FROM words WHERE words MATCH ?"


def best_first(db: sqlite3.Connection, terms: list[Term], wanted: Filter) -> Iterator[int]:
    """The ids of all chunks with any of the terms (given rarest first); some may come twice."""
    condition, values = wanted
    is_costly = _cost(terms) > BUDGET
    if not condition:
        return _within_budget(db, terms) if is_costly else _scored(db, _any(terms))
    if is_costly and _is_wide(db, wanted):
        return (each for each in _within_budget(db, terms) if _is_allowed(db, each, wanted))
    # Only the first part of a session knows when it was last active, so one speaks for all.
    allowed = f"""SELECT id FROM chunks WHERE note IN (
        SELECT id FROM notes WHERE family IN (SELECT family FROM notes WHERE {condition}))"""
    return _scored(db, _any(terms), allowed, values)


def _is_wide(db: sqlite3.Connection, wanted: Filter) -> bool:
    """Whether the filter leaves too many notes to score them all."""
    condition, values = wanted
    enough = max(BUDGET, db.execute("SELECT count(*) FROM notes").fetchone()[0] * WIDE_SHARE)
    beyond = f"SELECT 1 FROM notes WHERE {condition} LIMIT 1 OFFSET {int(enough)}"
    return bool(db.execute(beyond, values).fetchone())


def _is_allowed(db: sqlite3.Connection, chunk_id: int, wanted: Filter) -> bool:
    condition, values = wanted
    rows = db.execute(
        f"""SELECT 1 FROM notes INDEXED BY notes_by_family WHERE {condition} AND family = (
            SELECT family FROM chunks JOIN notes ON notes.id = note WHERE chunks.id = ?)""",
        [*values, chunk_id],
    )
    return bool(rows.fetchall())


def _within_budget(db: sqlite3.Connection, terms: list[Term]) -> Iterator[int]:
    telling = [term for term in terms if term.share < UBIQUITOUS]
    if len(telling) < min(len(terms), NEAR_TERMS) and len(terms) > 1:
        phrases = " ".join(term.phrases[0] for term in terms[:NEAR_TERMS])
        close = _scored(db, f"NEAR({phrases}, {NEAR_WORDS})")
        has_rare = telling and telling[0].count <= 2 * BUDGET
        yield from islice(close, NEAR_BESIDE_RARE if has_rare else None)
    if len(telling) > 1 and _cost(telling) > BUDGET:
        yield from _scored(db, _any(telling), _MATCHING, [_contenders(telling)])
    yield from _scored(db, _any(telling or terms[:1]))
    yield from (row[0] for row in db.execute(f"{_MATCHING} ORDER BY rowid DESC", (_any(terms),)))


def _contenders(terms: list[Term]) -> str:
    """Matches the chunks with one of the rarest terms, or with several of the others."""
    rare = 0
    while _cost(terms[: rare + 1]) <= BUDGET:
        rare += 1
    groups: list[list[Term]] = [[term] for term in terms[:rare]]
    expected = 0.0
    for term in terms[rare:]:
        if expected > BUDGET / 2:
            groups[-1].append(term)
            expected *= term.share
        else:
            groups.append([term])
            expected = term.count
    if expected > BUDGET:
        groups.pop()  # the commonest terms, left over and too few to narrow each other down
    return " OR ".join(" AND ".join(f"({_any([t])})" for t in group) for group in groups or [terms])


def _scored(
    db: sqlite3.Connection, expression: str, among: str = "", values: list[str] | None = None
) -> Iterator[int]:
    restriction = f"AND +rowid IN ({among})" if among else ""
    rows = db.execute(
        f"{_MATCHING} {restriction} ORDER BY bm25(words), rowid DESC", [expression, *(values or [])]
    )
    return (row[0] for row in rows)


def _any(terms: list[Term]) -> str:
    return " OR ".join(phrase for term in terms for phrase in term.phrases)


def _cost(terms: list[Term]) -> int:
    return sum(term.count for term in terms)
