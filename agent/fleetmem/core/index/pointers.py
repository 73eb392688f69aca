"""Decides which sessions and notes are worth pointing to for a prompt. Mostly none are."""

from __future__ import annotations

from collections.abc import Collection
from math import log, sqrt
from typing import NamedTuple

from fleetmem.core.index import commonness, query, search
from fleetmem.core.index.catalog import Filter
from fleetmem.core.index.note_index import NoteIndex
from fleetmem.core.index.prompt import overlap, sentences
from fleetmem.core.index.results import Hit
from fleetmem.core.index.text import storable

# Higher than the gate's: a passage has several times an item's words to match by chance.
THRESHOLD = 1.4
MAX_TERMS = 12
SPARE_CANDIDATES = 3
SMALLEST_INDEX = 100


class Pointer(NamedTuple):
    hit: Hit
    score: float
    shared: list[str]


def relevant_notes(
    index: NoteIndex,
    prompt: str,
    *,
    exclude_session: str | None = None,
    exclude_paths: Collection[str] = (),
    limit: int = 3,
) -> list[Pointer]:
    """Best first, and never under Meta/. Excluding one part of a session excludes them all."""
    parsed = sentences(prompt)
    words = list(dict.fromkeys(word for sentence in parsed for word in sentence))
    telling = [word for word in words if word.weight > commonness.EVERYDAY_WEIGHT]
    if not index.searchable or limit <= 0 or sum(word.weight for word in telling) < THRESHOLD:
        return []
    telling.sort(key=lambda word: -word.weight)
    with index.snapshot() as db:
        total = query.chunk_count(db)
        found = ((query.look_up(db, [word.text], total), word) for word in telling[: 2 * MAX_TERMS])
        stems = {term: word.term for term, word in found if term}
        terms = sorted(stems, key=lambda term: term.count)[:MAX_TERMS]
        size = max(total, SMALLEST_INDEX)
        rarity = {stems[t]: sqrt(log(1 + size / t.count) / log(1 + size)) for t in stems}
        wanted = _elsewhere(exclude_session, exclude_paths)
        pointers = []
        for candidate in search.rank(db, terms, wanted, limit + SPARE_CANDIDATES):
            near = {stems[term] for term in (*candidate.window, *candidate.in_head)}
            score, shared = overlap(parsed, near, rarity)
            if score >= THRESHOLD:
                pointers.append(Pointer(candidate.hit(db), round(score, 3), shared))
    return sorted(pointers, key=lambda pointer: -pointer.score)[:limit]


def _elsewhere(session: str | None, paths: Collection[str]) -> Filter:
    condition = """path NOT LIKE 'Meta/%' AND NOT EXISTS (
        SELECT 1 FROM notes AS parts WHERE parts.family = notes.family AND (
            parts.session_id = ? OR instr(?, char(10) || parts.path || char(10))))"""
    return condition, [storable(session or ""), storable("\n".join(["", *paths, ""]))]
