"""Chooses the passages that answer a query: what was concluded, before what was guessed."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

from fleetmem.core.index import passages, roles
from fleetmem.core.index.catalog import Hit
from fleetmem.core.index.passages import Places
from fleetmem.core.index.query import Term
from fleetmem.core.index.roles import Span

PASSAGE_CHARS = 650
WHOLE_CHARS = 900  # a message, or the rest of one, that is not worth cutting
OPENING_BONUS = 0.1  # a message tends to begin with its point
CONTEXT_SHARE = 0.5  # of a term's weight, if it is only in the rest of the message or turn
FOLLOW_UP_CHARS = 200
CORRECTION_TURNS = 3
LATER_BONUS = 0.1  # at the very end of the note
LEAST_SHARE = 0.4  # of the best passage's score, for another to be given
WORTH = {
    roles.CONCLUSION: 1.0,
    roles.TEXT: 1.0,
    roles.SUMMARY: 0.8,
    roles.DECISION: 0.9,
    roles.NARRATION: 0.8,
    roles.COMMIT: 0.8,
    roles.PROMPT: 0.7,
    roles.ERROR: 0.5,
    roles.DISCARDED: 0.4,
    roles.STEP: 0.3,
    roles.EDIT: 0.3,
}
_TAKES_BACK = (
    r"(?i)\b(?:i was (?:wrong|mistaken)|my (?:mistake|earlier)|turn(?:s|ed) out|red herring"
    r"|(?:real|actual|true) (?:cause|problem|issue|reason|culprit))\b"
)
_STAND_ALONE = (roles.CONCLUSION, roles.TEXT, roles.SUMMARY)


class Quote(NamedTuple):
    role: str  # one of `roles`
    text: str


class Answer(NamedTuple):
    hit: Hit  # with the offset of the first quote
    quotes: list[Quote]


class Passage(NamedTuple):
    is_exact: bool
    score: float
    span: Span  # of its whole message
    start: int
    end: int


class Reading:
    """A note's text, or a chunk's, with the places of a query's terms."""

    def __init__(self, chunks: list[tuple[str, str]], places: Places) -> None:
        self.text = "".join(text for text, _ in chunks)
        self.spans = list(roles.spans(chunks))
        self._found = sorted(((at, t) for t in places for at in places[t]), key=itemgetter(0))
        self._starts = [at for at, _ in self._found]

    def places_in(self, start: int, end: int) -> Places:
        places: Places = {}
        for at, term in self._found[
            bisect_left(self._starts, start) : bisect_left(self._starts, end)
        ]:
            places.setdefault(term, []).append(at)
        return places

    @cached_property
    def matches(self) -> list[Passage]:
        """The passages with a term, best first, or else the opening. They overlap."""
        found: list[Passage] = []
        asked: set[Term] = set()
        of_turn: set[Term] = set()
        for span in self.spans:
            terms = set(self.places_in(span.start, span.end))
            if span.role == roles.PROMPT:
                # "Still broken" goes on with the subject of the prompt before.
                is_brief = span.end - span.start < FOLLOW_UP_CHARS
                asked, of_turn = terms, terms | asked if is_brief else terms
            if terms:
                found += self._passages(span, terms | of_turn)
        return sorted(found or self._passages(self.spans[0], set()), key=_merit, reverse=True)

    def point_at(self, start: int) -> None:
        """Makes the passage that begins there the only match. The text may have changed since."""
        span = next((each for each in self.spans if start < each.end), self.spans[-1])
        start = start if start < span.end else span.start
        self.matches = [Passage(False, 1.0, span, start, self._end(start, span.end))]

    def quote(self, passage: Passage) -> str:
        cut = " ".join(self.text[passage.start : passage.end].split())
        before, after = passage.start > passage.span.start, passage.end < passage.span.end
        return "…" * before + cut + "…" * after

    def conclusion_of(self, span: Span) -> Passage | None:
        """The best of the reply that closed this message's turn, whether or not it holds a term."""
        later = self.spans[self.spans.index(span) + 1 :]
        closing = next((each for each in later if each.role == roles.CONCLUSION), None)
        if closing is None or span.role in _STAND_ALONE:
            return None
        if any(each.role == roles.PROMPT for each in later[: later.index(closing)]):
            return None
        return max(self._passages(closing, set()), key=_merit)

    def correction_of(self, passage: Passage) -> Passage | None:
        """A conclusion soon after that takes something back. It seldom names the subject again."""
        later = [
            s for s in self.spans if s.role == roles.CONCLUSION and s.start >= passage.span.end
        ]
        for span in reversed(later[:CORRECTION_TURNS]):
            if re.search(_TAKES_BACK, self.text[span.start : span.start + FOLLOW_UP_CHARS]):
                return next(self._passages(span, set()))
        return None

    def _passages(self, span: Span, context: set[Term]) -> Iterator[Passage]:
        worth = WORTH[span.role] * (1 + LATER_BONUS * span.start / max(len(self.text), 1))
        for start in self._beginnings(span):
            end = self._end(start, span.end)
            counts = {term: len(at) for term, at in self.places_in(start, end).items()}
            nearby = sum(t.weight for t in context if t not in counts and not t.is_exact)
            score = worth * (passages.weigh(counts) + CONTEXT_SHARE * nearby)
            score *= 1 + OPENING_BONUS * (start == span.start)
            yield Passage(any(term.is_exact for term in counts), score, span, start, end)

    def _beginnings(self, span: Span) -> list[int]:
        """The message's, and in a long one that of each line or sentence with a term."""
        starts = {span.start}
        if span.end - span.start > WHOLE_CHARS:
            for places in self.places_in(span.start, span.end).values():
                starts.update(self._beginning(at, span) for at in places)
        return sorted(starts)

    def _beginning(self, at: int, span: Span) -> int:
        earliest = max(span.start, at - PASSAGE_CHARS // 2)
        for gap in ("\n", ". ", " "):
            if (found := self.text.rfind(gap, max(earliest - 1, 0), at)) >= 0:
                return found + len(gap)
        return earliest

    def _end(self, start: int, limit: int) -> int:
        end = start + PASSAGE_CHARS
        if start + WHOLE_CHARS >= limit:
            return limit
        gaps = (self.text.rfind(gap, end - PASSAGE_CHARS // 5, end) for gap in ("\n", ". ", " "))
        return next((at + 1 for at in gaps if at >= 0), end)


def for_snippet(reading: Reading) -> Passage:
    """The best match, or the conclusion that it was a step towards, if that matches too."""
    best = reading.matches[0]
    is_guess = best.span.role == roles.NARRATION and not best.is_exact
    conclusion = reading.conclusion_of(best.span) if is_guess else None
    return conclusion if conclusion and conclusion.score >= LEAST_SHARE * best.score else best


def for_answer(reading: Reading, count: int, given: Collection[str]) -> list[Passage]:
    """About `count` passages that do not overlap. Conclusions come first, from the latest back.

    Quotes already `given` are passed over while there are others: a plan stands in two sessions.
    """
    matches = [each for each in reading.matches if reading.quote(each) not in given]
    best, *others = matches or reading.matches
    others = [each for each in others if each.score >= LEAST_SHARE * best.score]
    chosen = [best, *filter(None, [reading.conclusion_of(best.span)])]
    # The last word on the subject may take back the one that matches best.
    later = [each for each in others if _concludes(each) and each.start > best.span.end]
    last_word = sorted(later, key=lambda each: -each.span.start)[:1]
    for passage in (*filter(None, [reading.correction_of(chosen[-1])]), *last_word, *others):
        is_new = all(passage.end <= each.start or passage.start >= each.end for each in chosen)
        if is_new and len(chosen) < count:
            chosen.append(passage)
    return sorted(chosen, key=lambda each: (not _concludes(each), -each.span.start, each.start))


def _merit(passage: Passage) -> tuple[bool, float]:
    return passage.is_exact, passage.score


def _concludes(passage: Passage) -> bool:
    return passage.span.role == roles.CONCLUSION
