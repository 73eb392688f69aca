"""How text is made comparable: case, accents, languages without spaces, and names like C++."""

from __future__ import annotations

import re
from functools import cache

# Thai and Lao, Myanmar, Khmer, kana, Han, and Hangul, whose particles join their noun.
_UNSPACED = (
    ("\u0e01", "\u0eff"),
    ("\u1000", "\u109f"),
    ("\u1780", "\u17ff"),
    ("\u3005", "\u3007"),
    ("\u3041", "\u30fa"),
    ("\u30fc", "\u30ff"),
    ("\u3400", "\u9fff"),
    ("\uac00", "\ud7a3"),
    ("\uf900", "\ufaff"),
    ("\uff66", "\uff9f"),
    ("\U00020000", "\U0003ffff"),
)
# Patterns stay as text: most runs never need them, and `re` compiles each at most once.
_NOT_ASCII = r"[^\x00-\x7f]+"
_PLUS_PLUS = r"\+\+(?<=[A-Za-z]\+\+)"
_SHARP = r"#(?<=\b[CcFf]#)(?!\w)"


def storable(text: str) -> str:
    """Without the lone surrogates and NULs that SQLite cannot take."""
    if not text.isascii():
        text = text.encode(errors="replace").decode()
    return text.replace("\0", " ")


def composed(text: str) -> str:
    if text.isascii():
        return text
    import unicodedata

    return unicodedata.normalize("NFC", text)


def fold(text: str) -> str:
    """Lower case without accents, character for character, so that positions still hold."""
    if not text.isascii():
        text = re.sub(_NOT_ASCII, lambda run: "".join(map(_folded, run[0])), text)
    return text.lower()


def tokenizable(text: str) -> str:
    """What the tokenizer is given: "C++" as one word, and each unspaced character as its own.

    Removing a chunk from the full-text table repeats this, so it must give the same result for as
    long as `database.VERSION` stays.
    """
    if "+" in text:  # one character is found many times faster than two
        text = re.sub(_PLUS_PLUS, "plusplus ", text)
    if "#" in text:
        text = re.sub(_SHARP, "sharp", text)
    if not text.isascii():
        text = re.sub(_NOT_ASCII, lambda run: "".join(map(_spaced, run[0])), text)
    return text


def is_unspaced(character: str) -> bool:
    return character >= "\u0e01" and any(low <= character <= high for low, high in _UNSPACED)


@cache
def _spaced(character: str) -> str:
    return f" {character} " if is_unspaced(character) else character


@cache
def _folded(character: str) -> str:
    import unicodedata

    if character == "’":
        return "'"
    base = unicodedata.normalize("NFD", character)[0]
    return base.lower() if base.isascii() else character.lower()[0]
