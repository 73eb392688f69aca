"""Finds indexed text again in its note. Stored offsets would move with each message."""

from __future__ import annotations

import re

_READ_CHARS = 200
_TELLING_CHARS = 60  # a line this long is seldom there twice
_WORD_COUNTS = (12, 6, 3, 2, 1)


def offset_in(note: str, text: str, start: int) -> int:
    """Where `text[start:]` stands in the Markdown that it was read from; 0 if that has changed."""
    note = note.removeprefix("\ufeff")
    body = max(note.find("\n---", 3), 0) if note.startswith("---") else 0
    wanted = text[start : start + _READ_CHARS]
    # A session's opening callout repeats its commits, and the place to read on from is the other.
    abstract = note.find("\n> [!abstract]", body)
    below = max(note.find("\n\n", abstract), body) if abstract >= 0 else body
    line = wanted.partition("\n")[0]
    if len(line) >= _TELLING_CHARS and (at := note.find(line, below)) >= 0:
        return at
    # Escapes and quote marks only come between words, but another event's heading may follow.
    words = re.findall(r"[^\W_]+", wanted)
    of_line = len(re.findall(r"[^\W_]+", line))  # its last word may be all that sets it apart
    for count in sorted({of_line or 1, *_WORD_COUNTS}, reverse=True):
        spellings = (_either_form(word) for word in words[:count])
        in_order = re.compile(r"[\W_]+".join(spellings))
        if words and (found := in_order.search(note, below) or in_order.search(note, body)):
            return max(found.start() - wanted.index(words[0]), body)
    return 0


def _either_form(word: str) -> str:
    """The index joins accents to their letters, and some editors save them apart."""
    if word.isascii():
        return word
    import unicodedata

    return f"(?:{word}|{unicodedata.normalize('NFD', word)})"
