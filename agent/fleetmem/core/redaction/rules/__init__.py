"""The built-in rules, and the cheap check that picks the few worth running on a text.

To add one, put a `Rule` in one of these modules; the tests plant secrets in its example. Put text
that must stay in `tests/support/redaction_cases/innocent.py`. Then raise `RULES_VERSION`, so that
what older hosts send is redacted again.
"""

from __future__ import annotations

from fleetmem.core.redaction.rules import (
    assignments,
    commands,
    feeds,
    keys,
    languages,
    manifests,
    prose,
    providers,
    tables,
    web,
)
from fleetmem.core.redaction.rules.rule import FRAGMENTS, LONG_WORD, Rule
from fleetmem.core.redaction.spans import Span

RULES = (
    *providers.RULES,
    *keys.RULES,
    *web.RULES,
    *assignments.RULES,
    *commands.RULES,
    *feeds.RULES,
    *manifests.RULES,
    *tables.RULES,
    *prose.RULES,
    *languages.RULES,
)


def _index() -> dict[bytes, list[Rule]]:
    index: dict[bytes, list[Rule]] = {}
    for rule in RULES:
        for keyword in set(rule.keywords.encode().split()):
            index.setdefault(keyword, []).append(rule)
    return index


# A list of all the words of a huge text would be many times its size.
_PIECE, _OVERLAP = 2**18, 64
_BY_KEYWORD = _index()
_KEYWORDS = frozenset(_BY_KEYWORD)
_NON_ASCII = tuple(keyword.decode() for keyword in _KEYWORDS if not keyword.isascii())
_BYTES = [bytes([code]) for code in range(256)]
_TO_WORDS = b"".join(byte.lower() if byte.isalnum() else b" " for byte in _BYTES)
_TO_SHAPE = b"".join(b"x" if byte.isalnum() or byte in b"_-" else b" " for byte in _BYTES)


def find_secrets(text: str) -> list[Span]:
    keywords = _keywords_in(text[: _PIECE + _OVERLAP])
    for start in range(_PIECE, len(text), _PIECE):
        keywords |= _keywords_in(text[start : start + _PIECE + _OVERLAP])
    if not keywords:
        return []
    rules = {rule for keyword in keywords for rule in _BY_KEYWORD[keyword]}
    return [span for rule in rules for span in rule.find(text)]


def _keywords_in(text: str) -> frozenset[bytes]:
    # One split and a set look-up serve all whole words; only a few fragments need a search.
    raw, lowered = text.encode(), text.lower()
    keywords = _KEYWORDS.intersection(raw.translate(_TO_WORDS).split())
    for fragment in FRAGMENTS if text.isascii() else FRAGMENTS + _NON_ASCII:
        if fragment in lowered:
            keywords |= {fragment.encode()}
    if raw.translate(_TO_SHAPE).find(b"x" * 20) >= 0:
        keywords |= {LONG_WORD.encode()}
    return keywords
