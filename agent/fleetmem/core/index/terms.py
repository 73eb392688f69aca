"""The words by which prompts and memory items are compared."""

from __future__ import annotations

import re

from fleetmem.core.index.stemmer import stem
from fleetmem.core.index.text import composed, fold, is_unspaced, tokenizable
from fleetmem.core.index.vocabulary import STOP_WORDS, base_form
from fleetmem.core.memory.item import LESSONS_HEADING, Item

MAX_WORD_CHARS = 64
_CHAIN = re.compile(r"[^\W_]+(?:[-_.'][^\W_]+)*")  # nas-01, max_body_size, 10.0.0.5, don't
_PART = re.compile(r"[^-_.']+")
_HUMP = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])")


def term(word: str) -> str:
    """The same for all forms of a word, and for nas-01 and nas01."""
    if not word.isalnum() and not _is_number(word):
        word = "".join(_PART.findall(word))
    return stem(base_form(word))


def word_groups(text: str) -> list[list[str]]:
    """Each word in order, followed by its parts if it is a compound or an identifier."""
    groups = []
    previous = ""
    for chain in _CHAIN.findall(tokenizable(composed(text).replace("’", "'"))):
        word = fold(chain).removesuffix("'s")
        if is_unspaced(word[0]):
            # Without spaces, pairs of characters stand in for words; hiragana is mostly grammar.
            character = "" if "\u3041" <= word <= "\u309f" else word
            if previous and character:
                groups.append([previous + character])
            previous = character
            continue
        previous = ""
        if word not in STOP_WORDS and 1 < len(word) <= MAX_WORD_CHARS:
            groups.append(_with_parts(chain, word))
    return groups


def terms_of(text: str) -> list[str]:
    """Distinct, and in order."""
    return list(dict.fromkeys(term(word) for group in word_groups(text) for word in group))


def item_terms(item: Item) -> str:
    """A line with those of its text, a telling topic and its machine; and one that cues add."""
    from fleetmem.core.memory.categories import of_heading

    topic = item.topic or ""
    if item.scope == "session" or topic == LESSONS_HEADING or of_heading(topic):
        topic = ""
    own = terms_of(f"{item.text} {topic} {item.machine}")
    cued = [each for each in terms_of(item.cues) if each not in own]
    return f"{' '.join(own)}\n{' '.join(cued)}"


def _with_parts(chain: str, word: str) -> list[str]:
    if word.isalpha() and chain[1:].islower():
        return [word]
    if _is_number(word):
        return [word]  # an address, a version or a date means nothing in pieces
    parts = [*_PART.findall(word), *(hump.lower() for hump in _HUMP.findall(chain))]
    kept = [part for part in parts if len(part) > 1 and part not in STOP_WORDS]
    return list(dict.fromkeys([word, *kept]))


def _is_number(word: str) -> bool:
    return not word.strip("0123456789.-_")
