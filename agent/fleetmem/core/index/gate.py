"""Decides which facts and lessons a prompt calls for. Most prompts call for none."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection
from math import log, sqrt
from typing import NamedTuple

from fleetmem.core.index.catalog import ITEM_COLUMNS, marks, to_item
from fleetmem.core.index.note_index import NoteIndex
from fleetmem.core.index.prompt import Word, overlap, sentences
from fleetmem.core.memory.item import Item

THRESHOLD = 0.75
SHARE_OF_BEST = 0.6  # an item far weaker than the best one is noise beside it
OWN_ITEM_BONUS = 1.15  # for this agent, project or session
CANDIDATES = 30
MAX_TERMS = 300
# In a small store every word looks common, so rarity is judged as if it had this many items.
SMALLEST_STORE = 100


class Relevant(NamedTuple):
    item: Item
    score: float
    shared: list[str]  # the words that prompt and item have in common, weightiest first


def relevant_items(
    index: NoteIndex,
    prompt: str,
    *,
    project: str | None = None,
    agent: str | None = None,
    session: str | None = None,
    exclude_ids: Collection[str] = (),
    limit: int = 3,
) -> list[Relevant]:
    """Best first. Items of other projects and sessions are never returned."""
    parsed = sentences(prompt)
    words = list(dict.fromkeys(word for sentence in parsed for word in sentence))
    with index.snapshot() as db:
        rarity = _rarity(db, words)
        candidates = _candidates(db, words, rarity, project, session, CANDIDATES + len(exclude_ids))
    own = {("agent", agent), ("project", project), ("session", session)}
    scored = []
    for item, terms in candidates:
        score, shared = overlap(parsed, terms, rarity)
        bonus = OWN_ITEM_BONUS if (item.scope, item.owner) in own else 1.0
        scored.append(Relevant(item, round(score * bonus, 3), shared))
    scored.sort(key=lambda found: (found.score, found.item.date or ""), reverse=True)
    least = max(THRESHOLD, SHARE_OF_BEST * scored[0].score) if scored else THRESHOLD
    given = {found.item.text for found in scored if found.item.id in exclude_ids}
    chosen: dict[str, Relevant] = {}
    for found in scored:
        if found.score >= least and found.item.text not in given:
            chosen.setdefault(found.item.text, found)
    return list(chosen.values())[: max(limit, 0)]


def _rarity(db: sqlite3.Connection, words: list[Word]) -> dict[str, float]:
    """For each term that some item has: 1 if only one does, and less the more do."""
    by_weight = sorted((way for word in words for way in word.ways), key=lambda way: -way[1])
    terms = list(dict.fromkeys(term for term, _, _ in by_weight))[:MAX_TERMS]
    total = max(db.execute("SELECT count(*) FROM items").fetchone()[0], SMALLEST_STORE)
    rows = db.execute(
        f"SELECT term, count(*) FROM item_terms WHERE term IN ({marks(terms)}) GROUP BY term", terms
    )
    return {term: sqrt(log(1 + total / count) / log(1 + total)) for term, count in rows}


def _candidates(
    db: sqlite3.Connection,
    words: list[Word],
    rarity: dict[str, float],
    project: str | None,
    session: str | None,
    count: int,
) -> list[tuple[Item, list[str]]]:
    """The items that share the most weight with the whole prompt, each with its terms."""
    ways = sorted((way for word in words for way in word.ways), key=lambda way: way[1])
    weights = {term: weight * rarity[term] for term, weight, _ in ways if term in rarity}
    if not weights:
        return []
    rows = db.execute(
        f"""WITH wanted (term, weight) AS (VALUES {", ".join(["(?, ?)"] * len(weights))}),
        sharing AS (
            SELECT item, sum(weight) AS shared FROM wanted CROSS JOIN item_terms USING (term)
            GROUP BY item HAVING shared >= ?)
        SELECT terms, {ITEM_COLUMNS} FROM sharing CROSS JOIN items ON number = item
        WHERE CASE scope WHEN 'project' THEN owner = ? WHEN 'session' THEN owner = ? ELSE 1 END
        ORDER BY shared DESC, date DESC LIMIT ?""",
        [
            *(each for pair in weights.items() for each in pair),
            THRESHOLD / 2,
            project,
            session,
            count,
        ],
    )
    return [(to_item(row), terms.split()) for terms, *row in rows]
