"""Decides which facts and lessons a prompt calls for. Most prompts call for none."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection, Iterator
from itertools import chain
from typing import NamedTuple

from fleetmem.core.index.catalog import ITEM_COLUMNS, NOT_KEPT_BY, placeholders, to_item
from fleetmem.core.index.note_index import NoteIndex
from fleetmem.core.index.prompt import Prompt, Scorer, describe_match
from fleetmem.core.index.text import storable
from fleetmem.core.memory.item import Item

# Cues give an item more words to match by accident, so a score that rests on them counts less.
CUED_SHARE = 0.85
# Once one item has shown the prompt to be about the lab, a little less will do for the others.
COMPANION_SHARE = 0.6  # of the floor
SHARE_OF_BEST = 0.5  # an item far weaker than the best one is noise beside it
OWN_ITEM_BONUS = 1.15  # for this agent, project or session
LEAST_SHARED = 0.3  # weight; an item with less is not even considered
CANDIDATES = 30
MAX_TERMS = 300
_IN_SCOPE = "CASE scope WHEN 'project' THEN owner = ? WHEN 'session' THEN owner = ? ELSE 1 END"


class Reach(NamedTuple):
    """Which items may be given: not those of other projects and sessions, or the agent's own."""

    project: str | None = None
    session: str | None = None
    not_kept_by: str | None = None


class Relevant(NamedTuple):
    item: Item
    score: float
    shared: list[str]  # the words that prompt and item have in common, weightiest first
    withheld: str | None = None  # why it is not given

    @property
    def reason(self) -> str:
        """Such as "matched quorum, egret; score 1.42"."""
        match = describe_match(self.shared, self.score)
        return f"{match}; {self.withheld}" if self.withheld else match


def relevant_items(
    index: NoteIndex,
    prompt: str,
    *,
    project: str | None = None,
    agent: str | None = None,
    session: str | None = None,
    not_kept_by: str | None = None,
    exclude_ids: Collection[str] = (),
    limit: int = 3,
) -> list[Relevant]:
    """Best first. Items of other projects and sessions are never returned."""
    considered = considered_items(
        index,
        prompt,
        project=project,
        agent=agent,
        session=session,
        not_kept_by=not_kept_by,
        exclude_ids=exclude_ids,
        limit=limit,
    )
    return [found for found in considered if not found.withheld]


def considered_items(
    index: NoteIndex,
    prompt: str,
    *,
    project: str | None = None,
    agent: str | None = None,
    session: str | None = None,
    not_kept_by: str | None = None,
    exclude_ids: Collection[str] = (),
    limit: int = 3,
) -> list[Relevant]:
    """The relevant items among those that came nearest, which say why they are `withheld`."""
    parsed = Prompt(prompt)
    with index.snapshot() as db:
        total = db.execute("SELECT count(*) FROM items").fetchone()[0]
        scorer = parsed.scorer(_counts(db, parsed), total)
        weights = {term: max(way[0] for way in ways) for term, ways in scorer.ways.items()}
        reach = Reach(project, session, not_kept_by)
        found = candidates(db, weights, reach, CANDIDATES + len(exclude_ids))
        if not found:
            return []
        floor = parsed.floor(_count_within(db, reach))
    own = {("agent", agent), ("project", project), ("session", session)}
    scored = []
    for item, terms in found:
        score, shared = _score(scorer, item, terms)
        bonus = OWN_ITEM_BONUS if (item.scope, item.owner) in own else 1.0
        scored.append(Relevant(item, round(score * bonus, 3), shared))
    scored.sort(key=lambda each: (each.score, each.item.date or ""), reverse=True)
    return list(_decided(scored, floor, exclude_ids, limit))


def candidates(
    db: sqlite3.Connection, weights: dict[str, float], reach: Reach, count: int, among: str = "1"
) -> list[tuple[Item, str]]:
    """The items that hold the most weight of these terms, each with its `item_terms`.

    `among` is a further condition on the table of items.
    """
    if not weights:
        return []
    rows = db.execute(
        f"""WITH wanted (term, weight) AS (VALUES {", ".join(["(?, ?)"] * len(weights))}),
        sharing AS (
            SELECT item, sum(weight) AS shared FROM wanted CROSS JOIN item_terms USING (term)
            GROUP BY item HAVING shared >= ?)
        SELECT terms, {ITEM_COLUMNS} FROM sharing CROSS JOIN items ON number = item
        WHERE {_IN_SCOPE} AND {NOT_KEPT_BY} AND ({among})
        ORDER BY shared DESC, date DESC LIMIT ?""",
        [
            *chain(*weights.items()),
            LEAST_SHARED,
            *(reach.project, reach.session, reach.not_kept_by and storable(reach.not_kept_by)),
            count,
        ],
    )
    return [(to_item(row), terms) for terms, *row in rows]


def _count_within(db: sqlite3.Connection, reach: Reach) -> int:
    counting = f"SELECT count(*) FROM items WHERE {_IN_SCOPE}"
    return int(db.execute(counting, (reach.project, reach.session)).fetchone()[0])


def _score(scorer: Scorer, item: Item, terms: str) -> tuple[float, list[str]]:
    """The better of the scores with and without cues, so that adding one never loses a match."""
    own, _, cued = terms.partition("\n")
    plain = scorer.score(own.split(), item.text)
    if scorer.ways.keys().isdisjoint(cued.split()):
        return plain
    score, shared = scorer.score(terms.split(), item.text)
    return max(plain, (CUED_SHARE * score, shared))


def _decided(
    best_first: list[Relevant], floor: float, exclude_ids: Collection[str], limit: int
) -> Iterator[Relevant]:
    best = best_first[0].score
    needed = floor if best < floor else max(COMPANION_SHARE * floor, SHARE_OF_BEST * best)
    earlier = {found.item.text for found in best_first if found.item.id in exclude_ids}
    given: set[str] = set()
    for found in best_first:
        withheld = None
        if found.score < needed:
            withheld = f"below the {needed:.2f} needed"
        elif found.item.text in earlier:
            withheld = "already given in this session"
        elif found.item.text in given:
            withheld = "says the same as another item"
        elif len(given) >= limit:
            withheld = f"over the limit of {limit}"
        else:
            given.add(found.item.text)
        yield found._replace(withheld=withheld)


def _counts(db: sqlite3.Connection, prompt: Prompt) -> dict[str, int]:
    by_weight = sorted((way for word in prompt.words for way in word.ways), key=lambda w: -w[1])
    terms = list(dict.fromkeys(term for term, _, _ in by_weight))[:MAX_TERMS]
    counting = (
        f"SELECT term, count(*) FROM item_terms WHERE term IN ({placeholders(terms)}) GROUP BY term"
    )
    return dict(db.execute(counting, terms))
