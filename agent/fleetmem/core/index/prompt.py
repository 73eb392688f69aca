"""A prompt as sentences of weighted words, for scoring relevance."""

from __future__ import annotations

import re
from collections.abc import Iterable
from math import log, sqrt

from fleetmem.core.index import intent, word_weights
from fleetmem.core.index.terms import term, word_groups
from fleetmem.core.index.text import storable
from fleetmem.core.index.vocabulary import base_form

EDGE_CHARS = 1200  # of a long paste only both ends are read, where the request is
SYNONYM_SHARE = 0.95
PARTS_SHARE = 0.8
UNKNOWN_WORD = 1.2  # a word that no text has speaks for another subject, so it weighs more
COVERAGE_POWER = 0.125
RARITY_POWER = 0.5
# Each word, each sentence and each stored text is another chance of a match by accident.
FLOOR = 0.635  # for one sentence, and a store of the usual size
WORDS_POWER = 0.2
SENTENCES_POWER = 0.25
USUAL_STORE = 100
_STORE_OFFSET = 20  # keeps the floor of a nearly empty store at four fifths of the usual
NAME_SHARE = 0.3  # what the second word of a name like Home Assistant adds
_TYPED = re.compile(r"[a-z']+")
_LINK = re.compile(r"https?://([^/\s]*)(?:/[^\s)]*[^\s).?!])?")  # only its host says much
_SENTENCE_END = re.compile(r"[.?!]\s+|\n")


class Word:
    """One word of a prompt, with every term that can stand for it."""

    def __init__(self, group: list[str]) -> None:
        self.text, *parts = group
        self.term = term(self.text)
        self.weight = word_weights.weight(base_form(self.text))
        # Each way to match: the term, its weight, and the word to show for it.
        self.ways = [(self.term, self.weight, self.text)]
        for other in word_weights.synonyms(self.text):
            self.ways.append((term(other), SYNONYM_SHARE * self.weight, other))
        for part in parts:
            self.ways.append((term(part), PARTS_SHARE * word_weights.weight(base_form(part)), part))


class Span:
    """A sentence, or the whole prompt."""

    def __init__(self, text: str, words: list[Word]) -> None:
        self.words = words
        typed = _TYPED.findall(text.lower().replace("’", "'"))
        has_subject = any(word.weight > word_weights.ORDINARY_WEIGHT for word in words)
        self.factor = intent.factor(typed, has_subject)


class Prompt:
    def __init__(self, text: str) -> None:
        if len(text) > 2 * EDGE_CHARS:
            text = f"{text[:EDGE_CHARS]}\n{text[-EDGE_CHARS:]}"
        known: dict[str, Word] = {}
        self.spans: list[Span] = []
        for sentence in dict.fromkeys(_SENTENCE_END.split(_LINK.sub(r" \1", storable(text)))):
            groups = {term(group[0]): group for group in word_groups(sentence)}
            known.update({key: Word(group) for key, group in groups.items() if key not in known})
            if groups:
                self.spans.append(Span(sentence, [known[key] for key in groups]))
        self.words = list(known.values())
        self._sentences = len(self.spans)
        if self._sentences > 1:
            self.spans.append(Span(text, self.words))

    def floor(self, texts: int) -> float:
        """The score that the best of so many texts needs, to be more than an accident."""
        return float(FLOOR * max(self._sentences, 1) ** SENTENCES_POWER * store_factor(texts))

    def scorer(self, counts: dict[str, int], total: int, power: float = RARITY_POWER) -> Scorer:
        """`counts` says how many of `total` texts hold each term; those in none are left out."""
        total = max(total, USUAL_STORE)  # in a small store, every word would look common
        rarity = {key: (log(1 + total / n) / log(1 + total)) ** power for key, n in counts.items()}
        return Scorer(self, rarity)


class Scorer:
    """How well a text fits the prompt: the shared weight, discounted by how much is not shared.

    A prompt is judged as a whole and by each sentence, and the best of these counts.
    """

    def __init__(self, prompt: Prompt, rarity: dict[str, float]) -> None:
        self.ways: dict[str, list[tuple[float, Word, str]]] = {}  # by term
        full = {word: word.weight * rarity.get(word.term, UNKNOWN_WORD) for word in prompt.words}
        for word in prompt.words:
            for key, weight, shown in word.ways:
                if key in rarity:
                    self.ways.setdefault(key, []).append((weight * rarity[key], word, shown))
                    full[word] = max(full[word], weight * rarity[key])
        self._spans = [
            (set(span.words), sum(full[word] for word in span.words), span.factor)
            for span in prompt.spans
        ]
        self._possible_names = {
            f"{first.text} {second.text}".title(): (first, second)
            for span in prompt.spans
            for first, second in zip(span.words, span.words[1:])
        }

    def score(self, terms: Iterable[str], text: str = "") -> tuple[float, list[str]]:
        """The score of a text with these terms, and the shared words, weightiest first."""
        weights: dict[Word, float] = {}
        shown_as: dict[Word, str] = {}
        for key in terms:
            if key in self.ways:
                # One term answers for one word, however many synonyms of it the prompt has.
                weight, word, shown = max(self.ways[key], key=lambda way: way[0])
                if weight > weights.get(word, 0.0):
                    weights[word], shown_as[word] = weight, shown
        shared_words = [shown_as[word] for word in sorted(weights, key=lambda w: -weights[w])]
        self._discount_names(weights, text)
        best = 0.0
        for words, full, factor in self._spans:
            shared = sum(weight for word, weight in weights.items() if word in words)
            coverage = shared / full
            # However a request is phrased, a text that covers all of it is about it.
            fit = max(factor, coverage**4) * shared * coverage**COVERAGE_POWER
            best = max(best, fit / (1 + len(words)) ** WORDS_POWER)
        return best, shared_words

    def _discount_names(self, weights: dict[Word, float], text: str) -> None:
        for name, words in self._possible_names.items():
            if name in text and all(word in weights for word in words):
                weights[min(words, key=lambda word: weights[word])] *= NAME_SHARE


def store_factor(texts: int) -> float:
    """1 for a store of the usual size, 1.2 for 1,000 texts and 1.4 for 10,000."""
    return sqrt(log(texts + _STORE_OFFSET) / log(USUAL_STORE + _STORE_OFFSET))


def describe_match(shared: list[str], score: float) -> str:
    return f"matched {', '.join(shared[:6])}; score {score:.2f}"
