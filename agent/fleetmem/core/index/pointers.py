"""Decides which sessions and notes are worth pointing to for a prompt. Mostly none are."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection
from typing import NamedTuple

from fleetmem.core.index import catalog, passages, query, ranking, shortlist, word_weights
from fleetmem.core.index.catalog import Hit
from fleetmem.core.index.note_index import NoteIndex
from fleetmem.core.index.prompt import Prompt, describe_match
from fleetmem.core.index.text import storable
from fleetmem.core.memory import native

# Times an item's floor: a passage has more words that can match by chance.
FLOOR_FACTOR = 1.5
# Above an item's: a project's sessions all share its vocabulary.
RARITY_POWER = 1.0
LEAST_WEIGHT = 1.2  # of a prompt's telling words
MAX_WORDS = 24
MAX_TERMS = 12
LEADING_SHARE = 0.3
FEW = 20
SPARE_CANDIDATES = 3


class Pointer(NamedTuple):
    hit: Hit
    score: float
    shared: list[str]

    @property
    def reason(self) -> str:
        return describe_match(self.shared, self.score)


def relevant_notes(
    index: NoteIndex,
    prompt: str,
    *,
    exclude_session: str | None = None,
    exclude_paths: Collection[str] = (),
    limit: int = 3,
) -> list[Pointer]:
    """Best first, and never under Meta/. Excluding one part of a session excludes them all."""
    parsed = Prompt(prompt)
    telling = [word for word in parsed.words if word.weight > word_weights.EVERYDAY_WEIGHT]
    if not index.searchable or limit <= 0 or sum(word.weight for word in telling) < LEAST_WEIGHT:
        return []
    telling.sort(key=lambda word: -word.weight)
    pointers = []
    with index.snapshot() as db:
        total = query.chunk_count(db)
        floor = FLOOR_FACTOR * parsed.floor(total)
        found = ((query.look_up(db, [word.text], total), word) for word in telling[:MAX_WORDS])
        keys = {term: word.term for term, word in found if term}
        scorer = parsed.scorer({key: term.count for term, key in keys.items()}, total, RARITY_POWER)
        terms = sorted(keys, key=lambda term: term.count)[:MAX_TERMS]
        # Words that most notes have cannot say which one is meant.
        leading = [term for term in terms if term.share < LEADING_SHARE or term.count <= FEW]
        if not leading or scorer.score(keys.values())[0] < floor:
            return []
        chunk_ids = shortlist.best_first(db, leading, ("", []))
        excluded = _excluded(db, exclude_session, exclude_paths)
        for candidate in ranking.rank(db, terms, chunk_ids, limit + SPARE_CANDIDATES, excluded):
            score, shared = scorer.score(keys[t] for t in (*candidate.window, *candidate.in_head))
            if score >= floor:
                snippet, _ = passages.snippet(candidate.text, candidate.window)
                hit = catalog.hit(db, candidate.note, snippet, candidate.score)
                pointers.append(Pointer(hit, round(score, 3), shared))
    return sorted(pointers, key=lambda pointer: -pointer.score)[:limit]


def _excluded(db: sqlite3.Connection, session: str | None, paths: Collection[str]) -> set[str]:
    """The families of Meta/, of native notes, of this session and of these paths."""
    rows = db.execute(
        "SELECT family FROM notes WHERE path GLOB 'Meta/*' OR type = ? OR session_id = ?",
        (native.TYPE, session and storable(session)),
    ).fetchall()
    for path in paths:
        rows += db.execute("SELECT family FROM notes WHERE path = ?", (storable(path),))
    return {family for (family,) in rows}
