"""A prompt as the gate sees it: sentences of weighted words."""

from __future__ import annotations

import re
from collections.abc import Iterable
from math import log, sqrt

from fleetmem.core.index import commonness
from fleetmem.core.index.terms import term, word_groups
from fleetmem.core.index.text import storable
from fleetmem.core.index.vocabulary import base_form

EDGE_CHARS = 1200  # of a long paste only both ends are read, where the request is
SYNONYM_SHARE = 0.6
PARTS_SHARE = 0.8
UNKNOWN_WORD = 1.3  # a word that no text has speaks for another subject, so it weighs more
COVERAGE_POWER = 0.33
# In a small store every word looks common, so rarity is judged as if it had this many texts.
SMALLEST_STORE = 100
# A request for general knowledge or for fun may name a program without being about this lab's.
GENERAL_FACTOR = 0.7
_GENERAL = (
    *("explain", "differ", "difference", "differences", "versus", "vs", "definition", "theory"),
    *("tutorial", "essay", "translate", "haiku", "poem", "limerick", "joke", "trivia"),
)
_PERSONAL = ("i", "my", "we", "our", "here", "this")
_LETTERS = re.compile(r"[a-z]+")
_SENTENCE_END = re.compile(r"[.?!]\s+|\n")


class Word:
    """One word of a prompt, with every term that can stand for it."""

    def __init__(self, group: list[str]) -> None:
        self.text, *parts = group
        self.term = term(self.text)
        self.weight = commonness.weight(base_form(self.text))
        # Each way to match: the term, its weight, and the word to show for it.
        self.ways = [(self.term, self.weight, self.text)]
        for other in commonness.synonyms(self.text):
            self.ways.append((term(other), SYNONYM_SHARE * self.weight, other))
        for part in parts:
            self.ways.append((term(part), PARTS_SHARE * commonness.weight(base_form(part)), part))


class Prompt:
    def __init__(self, text: str) -> None:
        if len(text) > 2 * EDGE_CHARS:
            text = f"{text[:EDGE_CHARS]}\n{text[-EDGE_CHARS:]}"
        known: dict[str, Word] = {}
        self._sentences: list[list[Word]] = []
        for sentence in _SENTENCE_END.split(storable(text)):
            groups = {term(group[0]): group for group in word_groups(sentence)}
            known.update({key: Word(group) for key, group in groups.items() if key not in known})
            self._sentences.append([known[key] for key in groups])
        self.words = list(known.values())
        typed = set(_LETTERS.findall(text.lower()))
        is_general = not typed.isdisjoint(_GENERAL) and typed.isdisjoint(_PERSONAL)
        self._factor = GENERAL_FACTOR if is_general else 1.0

    def scorer(self, counts: dict[str, int], total: int) -> Scorer:
        """`counts` says how many of `total` texts hold each term; those in none are left out."""
        total = max(total, SMALLEST_STORE)
        rarity = {key: sqrt(log(1 + total / n) / log(1 + total)) for key, n in counts.items()}
        return Scorer(self.words, self._sentences, rarity, self._factor)


class Scorer:
    """How well a text fits the prompt: the shared weight, discounted by how much is not shared.

    A prompt is judged as a whole and by each sentence, and the best of these counts.
    """

    def __init__(
        self,
        words: list[Word],
        sentences: list[list[Word]],
        rarity: dict[str, float],
        factor: float,
    ) -> None:
        self._factor = factor
        self.ways: dict[str, list[tuple[float, Word, str]]] = {}  # by term
        full = {word: word.weight * rarity.get(word.term, UNKNOWN_WORD) for word in words}
        for word in words:
            for key, weight, shown in word.ways:
                if key in rarity:
                    self.ways.setdefault(key, []).append((weight * rarity[key], word, shown))
                    full[word] = max(full[word], weight * rarity[key])
        spans = [words, *sentences] if len(sentences) > 1 else [words]
        self._spans = [(set(span), sum(full[word] for word in span)) for span in spans if span]

    def score(self, terms: Iterable[str]) -> tuple[float, list[str]]:
        """The score of a text with these terms, and the shared words, weightiest first."""
        matched: dict[Word, tuple[float, str]] = {}
        for key in terms:
            if key in self.ways:
                # One term answers for one word, however many synonyms of it the prompt has.
                weight, word, shown = max(self.ways[key], key=lambda way: way[0])
                matched[word] = max(matched.get(word, (0.0, "")), (weight, shown))
        best = 0.0
        for span, full in self._spans:
            shared = sum(weight for word, (weight, _) in matched.items() if word in span)
            best = max(best, shared * (shared / full) ** COVERAGE_POWER)
        return best * self._factor, [shown for _, shown in sorted(matched.values(), reverse=True)]


def describe_match(shared: list[str], score: float) -> str:
    return f"matched {', '.join(shared[:6])}; score {score:.2f}"
