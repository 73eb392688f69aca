"""Finds where in a chunk the terms stand closest together, and cuts a snippet there."""

from __future__ import annotations

import re
from functools import cache
from operator import itemgetter

from fleetmem.core.index.query import MAX_PHRASE_WORDS, Term
from fleetmem.core.index.stemmer import stem
from fleetmem.core.index.text import fold, is_unspaced

WINDOW_CHARS = 700  # about four turns of a chat
SNIPPET_CHARS = 220
SATURATION = 1.2  # BM25's k1
_WORD_CHARACTERS = frozenset("abcdefghijklmnopqrstuvwxyz0123456789")
_PART = r"[^\W_]+(?:\+\+|#)?"

Places = dict[Term, list[int]]  # where in a text each term starts


class Finder:
    """Locates terms in text as the full-text table would, near enough to rank by."""

    def __init__(self, terms: list[Term]) -> None:
        self._forms = [
            (term, _Form(form, phrase.endswith("*")))
            for term in terms
            for form, phrase in zip(term.forms, term.phrases)
        ]

    def places(self, text: str) -> Places:
        folded = fold(text)
        found: Places = {}
        for term, form in self._forms:
            if starts := form.starts(folded):
                found.setdefault(term, []).extend(starts)
        return found


class _Form:
    def __init__(self, form: str, is_prefix: bool) -> None:
        self._stem = stem(form)
        self._is_prefix = is_prefix
        self._phrase = None
        if form.isascii() and form.isalnum():
            # Every form of the word begins like this: "carri" stands for carry and carried.
            shared = self._stem
            while not form.startswith(shared):
                shared = shared[:-1]
            self._start = shared[:-1] if len(shared) > 3 and shared[-1] in "ie" else shared
        else:
            parts = re.findall(_PART, form)[:MAX_PHRASE_WORDS] or [form]
            self._start = parts[0]
            pattern = r"[\W_]+".join(map(re.escape, parts))
            is_whole = not self._is_prefix and not is_unspaced(parts[-1][-1])
            self._phrase = re.compile(pattern + r"(?:s|es|ed|ing)?(?![a-z0-9])" * is_whole)

    def starts(self, text: str) -> list[int]:
        found = []
        at = text.find(self._start)
        while at >= 0:
            inside_word = at and text[at - 1] in _WORD_CHARACTERS and text[at] in _WORD_CHARACTERS
            if not inside_word and self._is_at(text, at):
                found.append(at)
            at = text.find(self._start, at + len(self._start))
        return found

    def _is_at(self, text: str, at: int) -> bool:
        if self._phrase:
            return bool(self._phrase.match(text, at))
        end = at + len(self._start)
        while text[end : end + 1] in _WORD_CHARACTERS:
            end += 1
        return self._is_prefix or stem(text[at:end]) == self._stem


def weigh(counts: dict[Term, int], length: float = 1.0) -> float:
    """BM25 of a text that is `length` times as long as usual."""
    damping = SATURATION * (0.25 + 0.75 * length)
    return sum(t.weight * n * (SATURATION + 1) / (n + damping) for t, n in counts.items())


def best_window(places: Places, everywhere: Places) -> tuple[float, Places]:
    """The best window's score and terms. The terms `everywhere` count once in each window."""
    found = sorted(((at, term) for term in places for at in places[term]), key=itemgetter(0))
    counts = {**dict.fromkeys(places, 0), **dict.fromkeys(everywhere, 1)}
    best = score = weigh(counts)
    best_span = (0, 0)
    first = 0
    for last, (at, entering) in enumerate(found, 1):
        score += entering.weight * _gain(counts[entering])
        counts[entering] += 1
        while found[first][0] <= at - WINDOW_CHARS:
            leaving = found[first][1]
            counts[leaving] -= 1
            score -= leaving.weight * _gain(counts[leaving])
            first += 1
        if score > best + 1e-9:
            best, best_span = score, (first, last)
    inside: Places = {}
    for at, term in found[slice(*best_span)]:
        inside.setdefault(term, []).append(at)
    return best, inside


@cache
def _gain(count: int) -> float:
    """What one more occurrence adds."""
    return (SATURATION + 1) * (
        (count + 1) / (count + 1 + SATURATION) - count / (count + SATURATION)
    )


def snippet(text: str, window: Places, otherwise: int = 0) -> tuple[str, int]:
    """One line around the weightiest terms of the window, and where in the text it starts."""
    reach = SNIPPET_CHARS * 2 // 3
    found = sorted(((at, term) for term in window for at in window[term][:3]), key=itemgetter(0))

    def weight_from(anchor: int) -> float:
        near = {term: term.weight for at, term in found if 0 <= at - anchor < reach}
        return sum(near.values())

    anchor = max((at for at, _ in found), key=weight_from, default=otherwise)
    line_start = text.rfind("\n", 0, anchor) + 1
    start = max(line_start, anchor - SNIPPET_CHARS // 4)
    if start > line_start:
        start = text.find(" ", start, anchor) + 1 or start
    end = start + SNIPPET_CHARS
    if end < len(text):
        space = text.rfind(" ", end - 20, end)
        end = space if space > 0 else end
    cut = " ".join(text[start:end].split())
    return "…" * (start > line_start) + cut + "…" * (end < len(text)), start
