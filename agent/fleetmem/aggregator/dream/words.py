"""Compares texts by their words."""

from __future__ import annotations

import re
from collections.abc import Collection

from fleetmem.core.index import commonness, terms
from fleetmem.core.memory.items import bare_words, exact_parts, normalized

Weights = dict[str, float]  # by stem, in the order of the text

RARE = 1.0
_NEGATION = re.compile(r"\b(?:not|no|never|instead|without|avoid|rather)\b|n['’]t\b", re.I)
_NUMBER = re.compile(r"(?:(?<!\w)[-+])?\d+")
_ELLIPSIS = re.compile(r"\[?(?:\.\.\.|…)\]?")


def weights(text: str) -> Weights:
    """Everyday words weigh little. A number weighs fully: it is often all that a fact says."""
    return {
        terms.term(word): RARE if word[0].isdigit() else commonness.weight(word)
        for group in terms.word_groups(text)
        for word in group
    }


def telling(text: str) -> set[str]:
    """The stems that say something about the subject."""
    return {stem for stem, weight in weights(text).items() if weight > commonness.EVERYDAY_WEIGHT}


def share_in(weighted: Weights, others: Collection[str]) -> float:
    found = sum(weight for stem, weight in weighted.items() if stem in others)
    return found / (sum(weighted.values()) or 1)


def gist(text: str) -> list[object]:
    """Equal for texts that differ only in their grammar and their everyday words."""
    kept = telling(text)
    stems = [stem for stem in weights(text) if stem in kept]
    details = re.findall(r"\d+", text) + exact_parts(text)
    return [stems or normalized(text), details, bool(_NEGATION.search(text))]


def is_quoted_from(quote: str, text: str) -> bool:
    """Case, spacing and punctuation may differ, and "..." may stand for left-out words."""
    whole = f" {bare_words(text)} "
    parts = [bare_words(part) for part in _ELLIPSIS.split(quote) if re.search(r"\w", part)]
    return bool(parts) and all((f" {part} " if part.isascii() else part) in whole for part in parts)


def adds_nothing(new: str, old: str) -> bool:
    """Whether `old` says all that `new` does. "A, not B" and "B, not A" differ."""
    ours, theirs = weights(new), weights(old)
    rare = [stem for stem, weight in ours.items() if weight == RARE]
    is_negated = bool(_NEGATION.search(new))
    if is_negated != bool(_NEGATION.search(old)) or not theirs.keys() >= set(rare):
        return False
    if is_negated and rare != [stem for stem in theirs if stem in rare]:
        return False
    if not set(exact_parts(new)) <= set(exact_parts(old)):
        return False
    has_its_digits = set(_NUMBER.findall(new)) <= set(_NUMBER.findall(old))
    return has_its_digits and share_in(ours, theirs) >= 0.75
