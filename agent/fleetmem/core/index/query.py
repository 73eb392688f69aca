"""Turns whatever was typed into terms. No part of it is ever read as FTS5 syntax."""

from __future__ import annotations

import re
import sqlite3
from math import log

from fleetmem.core.index.stemmer import stem
from fleetmem.core.index.text import composed, fold, is_unspaced, tokenizable
from fleetmem.core.index.vocabulary import STOP_WORDS, other_forms

MAX_CHARS = 4000
MAX_TERMS = 32
MAX_PHRASE_WORDS = 32
COUNTED_UP_TO = 2000
SHORTEST_HASH = 7
# No number of scattered words adds up to this many times their weights.
EXACT_WEIGHT = 4

_WORD = re.compile(r"[^\W_]+")
_HEX = frozenset("0123456789abcdef")


class Term:
    """A word or phrase that occurs in the index, in any of its `forms`."""

    def __init__(self, forms: list[str], phrases: list[str], count: int, total: int) -> None:
        self.forms = forms
        self.phrases = phrases  # the forms, quoted for MATCH
        self.count = count  # of the chunks that hold it
        self.share = count / total
        self.weight = _weight(count, total)
        self.is_exact = False


def _weight(count: int, total: int) -> float:
    return log(1 + (total - count + 0.5) / (count + 0.5))


def words(text: str) -> list[str]:
    return _WORD.findall(tokenizable(text))


def chunk_count(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM chunks").fetchone()[0])


def parse(db: sqlite3.Connection, query: str) -> list[Term]:
    """The query's terms that occur at all, rarest first."""
    phrases = list(dict.fromkeys(_phrases(query)))
    telling = [phrase for phrase in phrases if phrase not in STOP_WORDS]
    total = chunk_count(db)
    terms: dict[str, Term] = {}
    for phrase in (telling or phrases)[: 4 * MAX_TERMS]:
        for term in _terms_for(db, phrase, total, alone=len(telling) == 1):
            terms.setdefault(stem(min(term.forms)), term)
    return sorted(terms.values(), key=lambda term: term.count)[:MAX_TERMS]


def whole_weight(db: sqlite3.Connection, query: str, terms: list[Term]) -> float:
    """Of all the query's words. One that occurs nowhere counts as the rarest would."""
    weights = [term.weight for term in terms if not term.is_exact]
    telling = min(len(set(_phrases(query)) - STOP_WORDS), MAX_TERMS)
    return sum(weights) + max(telling - len(weights), 0) * _weight(1, chunk_count(db) or 1)


def exact_phrases(query: str) -> list[str]:
    """What is quoted, and the whole query, if they have several words."""
    whole = fold(composed(query[:MAX_CHARS])).replace('"', " ").strip()
    several = (phrase for phrase in (*_phrases(query), whole) if len(phrase.split()) > 1)
    return list(dict.fromkeys(several))[:MAX_TERMS]


def hashes(query: str) -> list[str]:
    """The words that could name a commit."""
    return [phrase for phrase in _phrases(query) if _is_hex(phrase)][:MAX_TERMS]


def outweighing(db: sqlite3.Connection, phrases: list[str], terms: list[Term]) -> list[Term]:
    """Those of the phrases that occur, each as a term that counts for more than all the others."""
    total = chunk_count(db) if phrases else 0
    # The same words, quoted and as the whole query, count once.
    phrases = list({tuple(words(phrase)): phrase for phrase in phrases}.values())
    found = [term for phrase in phrases if (term := look_up(db, [phrase], total))]
    for term in found:
        term.is_exact = True
        term.weight = EXACT_WEIGHT * sum(other.weight for other in terms)
    return sorted(found, key=lambda term: term.count)


def look_up(
    db: sqlite3.Connection, forms: list[str], total: int, *, prefix: bool = False
) -> Term | None:
    """With `prefix`, the first form may be the beginning of a word."""
    plain = (" ".join(words(form)[:MAX_PHRASE_WORDS]) for form in forms)
    phrases = [f'"{phrase}"' for phrase in plain]
    phrases[0] += "*" * prefix
    count, last = db.execute(
        "SELECT count(*), max(rowid) FROM (SELECT rowid FROM words WHERE words MATCH ? LIMIT ?)",
        (" OR ".join(phrases), COUNTED_UP_TO),
    ).fetchone()
    if count == COUNTED_UP_TO:
        # The weight of so common a term hardly depends on its exact count: extrapolate.
        first, end = db.execute(
            "SELECT (SELECT min(id) FROM chunks), (SELECT max(id) FROM chunks)"
        ).fetchone()
        count = min(total, count * (end - first + 1) // (last - first + 1))
    return Term(forms, phrases, count, max(total, count)) if count else None


def _phrases(query: str) -> list[str]:
    """Quoted phrases, and what stands between spaces, without the punctuation around it."""
    sections = fold(composed(query[:MAX_CHARS])).split('"')
    phrases = []
    for number, section in enumerate(sections):
        is_quoted = number % 2 and number < len(sections) - 1
        for phrase in [section] if is_quoted else section.split():
            phrases.append(phrase.strip(" .,;:!?()[]{}<>'`*“”‘").removesuffix("'s"))
    return [phrase for phrase in phrases if _WORD.search(phrase)]


def _terms_for(db: sqlite3.Connection, phrase: str, total: int, alone: bool) -> list[Term]:
    """The phrase as it was typed; failing that, the nearest thing that is there."""
    if _is_hex(phrase) and not (phrase.isalpha() or phrase.isdecimal()):
        # A commit is named by any beginning of its hash.
        beginnings = [phrase[:size] for size in range(len(phrase), SHORTEST_HASH - 1, -1)]
        term = look_up(db, beginnings, total, prefix=True)
        return [term] if term else []
    if term := look_up(db, [phrase, *other_forms(phrase)], total):
        return [term]
    parts = words(phrase)
    if any(is_unspaced(part[0]) for part in parts):
        smaller = _unspaced_phrases(parts)
    else:
        # nas01 for nas-01 and the reverse, then the beginning of a word or an id.
        respelled = "".join(parts) if len(parts) > 1 else re.sub(r"(\d+)$", r" \1", phrase)
        term = look_up(db, [respelled], total)
        if not term and len(phrase) > 3:
            term = look_up(db, [phrase], total, prefix=True)
        if term or alone:
            return [term] if term else []
        smaller = [part for part in parts if len(part) > 2 and part not in STOP_WORDS]
    found = (look_up(db, [part], total) for part in smaller[:MAX_TERMS] if part != phrase)
    return [term for term in found if term]


def _is_hex(word: str) -> bool:
    return SHORTEST_HASH <= len(word) <= 64 and _HEX.issuperset(word)


def _unspaced_phrases(parts: list[str]) -> list[str]:
    """Pairs of neighbouring characters stand in for words; hiragana is mostly grammar."""
    pairs = [a + b for a, b in zip(parts, parts[1:]) if is_unspaced(a[0]) and is_unspaced(b[0])]
    telling = [pair for pair in pairs if not any("\u3041" <= c <= "\u309f" for c in pair)]
    return [part for part in parts if not is_unspaced(part[0])] + (telling or pairs)
