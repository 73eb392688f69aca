"""Joins what was found by words with what was found by meaning.

Scores are added, not ranks: the best of some poor matches by words must not tie with a good one
by meaning. So a score by words is taken as a share of what matching the whole query would give.
"""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from fleetmem.core.index import query
from fleetmem.core.index.catalog import Filter
from fleetmem.core.index.nearness import FLOOR, Near
from fleetmem.core.index.query import Term
from fleetmem.core.index.ranking import Candidate
from fleetmem.core.memory.item import Item

MEANING_WEIGHT = 2.0
ALONE = 0.25  # the nearness that a note or an item needs if no word speaks for it
SHARE_OF_NEAREST = 0.8
# A path, an address, a name in code, a hash or an error's number. Others like it are no answer.
_LITERAL = re.compile(r"\w[/\\._:@=]+\w|^/|^(?=.*\d)(?=.*[a-z])\w{7,}$")


class Fused(NamedTuple):
    note: int
    score: float
    place: Candidate | Near  # whichever counted for more


def fuse(
    db: sqlite3.Connection,
    text: str,
    terms: list[Term],
    by_words: Iterable[tuple[Candidate, float]],
    near: Sequence[Near],
    wanted: Filter,
) -> list[Fused]:
    """Best first, and exact matches before all others.

    `by_words` has scores in which one occurrence of a term counts its weight.
    """
    whole = query.whole_weight(db, text, terms)
    is_one_word = len(text.split()) == 1
    literal = {term for term in terms if is_one_word or _LITERAL.search(term.forms[0])}
    nearest: dict[str, Fused] = {}
    for family, note, each in _in_index(db, near, wanted):
        nearest.setdefault(family, Fused(note, _worth(each.nearness), each))
    exact: list[Fused] = []
    others: list[Fused] = []
    for candidate, score in by_words:
        held = {*candidate.places, *candidate.in_head}
        meant = nearest.pop(candidate.family, None)
        if is_one_word or any(term.is_exact for term in held):
            exact.append(Fused(candidate.note, score / whole, candidate))
            continue
        found = Fused(candidate.note, score / whole * _trust(candidate, whole), candidate)
        is_literal = bool(literal) and literal <= held
        if meant:
            leading = meant if meant.score > found.score and not is_literal else found
            found = leading._replace(score=found.score + meant.score)
        (exact if is_literal else others).append(found)
    others += [each for each in nearest.values() if each.score >= _worth(ALONE)]
    lead = max((each.score for each in others), default=0.0)
    exact = [each._replace(score=each.score + lead) for each in exact]
    return sorted([*exact, *others], key=lambda each: -each.score)


def items_among(visible: Iterable[Item], near: Sequence[Near]) -> list[Item]:
    """The nearest first. One that is far less near than the first is noise beside it."""
    known: dict[tuple[str, str | None], Item] = {(item.path, item.id): item for item in visible}
    found = [(n.nearness, known[n.path, n.item]) for n in near if (n.path, n.item) in known]
    needed = max(ALONE, SHARE_OF_NEAREST * found[0][0]) if found else ALONE
    return [item for nearness, item in found if nearness >= needed]


def _trust(candidate: Candidate, whole: float) -> float:
    """The share of the query that stands together in it. One word of several is mostly chance."""
    together = {*candidate.window, *candidate.in_head}
    share = sum(term.weight for term in together) / whole
    return share if len(together) > 1 else share**3


def _worth(nearness: float) -> float:
    return MEANING_WEIGHT * (nearness - FLOOR)


def _in_index(
    db: sqlite3.Connection, near: Sequence[Near], wanted: Filter
) -> Iterator[tuple[str, int, Near]]:
    """Those that this index has and the filter allows, each with its family and its note's id."""
    condition, values = wanted
    known = f"""SELECT family, id FROM notes AS own WHERE path = ?
        AND EXISTS (SELECT 1 FROM chunks WHERE note = own.id)
        AND (? IS NULL OR EXISTS (SELECT 1 FROM items WHERE id = ? AND path = own.path))
        AND EXISTS (SELECT 1 FROM notes INDEXED BY notes_by_family
            WHERE family = own.family AND ({condition or 1}))"""
    for each in near:
        if row := db.execute(known, [each.path, each.item, each.item, *values]).fetchone():
            yield row[0], row[1], each
