"""A prompt as the gate sees it: sentences of weighted words."""

from __future__ import annotations

import re
from collections.abc import Collection
from math import sqrt

from fleetmem.core.index import commonness
from fleetmem.core.index.terms import term, word_groups
from fleetmem.core.index.text import storable
from fleetmem.core.index.vocabulary import base_form

EDGE_CHARS = 1200  # of a long paste only both ends are read, where the request is
SYNONYM_SHARE = 0.6
PARTS_SHARE = 0.8
_SENTENCE_END = re.compile(r"[.?!]\s+|\n")


class Word:
    """One word of a prompt, with every term that can stand for it."""

    def __init__(self, group: list[str]) -> None:
        self.text, *self.parts = group
        self.term = term(self.text)
        self.weight = commonness.weight(base_form(self.text))
        # Each way to match: the term, its weight, and the word to show for it.
        self.ways = [(self.term, self.weight, self.text)]
        for other in commonness.synonyms(self.text):
            self.ways.append((term(other), SYNONYM_SHARE * self.weight, other))
        for part in self.parts:
            self.ways.append((term(part), PARTS_SHARE * commonness.weight(base_form(part)), part))


def sentences(prompt: str) -> list[list[Word]]:
    """Each sentence's distinct words."""
    if len(prompt) > 2 * EDGE_CHARS:
        prompt = f"{prompt[:EDGE_CHARS]}\n{prompt[-EDGE_CHARS:]}"
    known: dict[str, Word] = {}
    found = []
    for sentence in _SENTENCE_END.split(storable(prompt)):
        groups = word_groups(sentence)
        for group in groups:
            if term(group[0]) not in known:
                known[term(group[0])] = Word(group)
        if groups:
            found.append(list(dict.fromkeys(known[term(group[0])] for group in groups)))
    return found


def overlap(
    parsed: list[list[Word]], terms: Collection[str], rarity: dict[str, float]
) -> tuple[float, list[str]]:
    """How well a text with these terms fits the prompt, and the words that they share.

    The score is the shared weight times the root of the share of the prompt that it covers. A
    prompt is judged as a whole and by each sentence, and the best of these counts.
    """
    present = set(terms)
    words = list(dict.fromkeys(word for sentence in parsed for word in sentence))
    full = {word: word.weight * rarity.get(word.term, 1.0) for word in words}
    matched: dict[Word, float] = {}
    shown: dict[str, float] = {}
    for word in words:
        ways = {text: w * rarity[t] for t, w, text in word.ways if t in present and t in rarity}
        if ways:
            matched[word] = max(ways.values())
            full[word] = max(full[word], matched[word])
            shown[max(ways, key=ways.__getitem__)] = matched[word]
    best = 0.0
    for span in (words, *parsed):
        if shared := sum(matched.get(word, 0.0) for word in span):
            best = max(best, shared * sqrt(shared / sum(full[word] for word in span)))
    return best, sorted(shown, key=lambda text: -shown[text])
