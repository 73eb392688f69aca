"""Marks a query's words in text, and takes Markdown's signs out of a snippet."""

import re

from markupsafe import Markup

from fleetmem.core.index.stemmer import stem
from fleetmem.core.index.text import fold
from fleetmem.core.index.vocabulary import STOP_WORDS

_MOST_WORDS = 30
_LEAST_STEM_CHARS = 4
_NEARBY_CHARS = 1200  # a snippet starts a little before its match
# Pairs of what is found, and what stays of it. A lone `*` or `_` may be a path's, and stays.
_SIGNS = (
    (r"!?\[\[(?! )(?:[^\[\]|]*\|)?([^\[\]]*)\]\]", r"\1"),
    (r"\[([^\[\]]+)\]\([^()\s]+(?:\)|…$)", r"\1"),
    (r"(?<![\w/*])\*\*(?![/*\s])|(?<![/*\s])\*\*(?![\w/*])", ""),
    (r"(?:^|(?<=\s))(?:#{2,6}|```+\w*|\|?(?: ?:?-{3,}:? ?\|)+|\^m-[0-9a-f]{6,})(?=\s|$)", ""),
    (r"^\| | \| \| ", " "),
    (r"`+|^(?:#|[-*>]) ", ""),
)


class Marker:
    def __init__(self, query: str) -> None:
        words = re.findall(r"[^\W_]{1,40}", fold(query))[:_MOST_WORDS]
        telling = [word for word in words if word not in STOP_WORDS and len(word) > 1]
        phrase = r"[\W_]{1,6}".join(words) if words[1:] else "(?!)"
        starts = "|".join(sorted(set(map(_start_of, telling)), key=len, reverse=True)) or "(?!)"
        self._phrase = re.compile(rf"(?i)(?<![^\W_]){phrase}")
        self._any = re.compile(rf"(?i)(?<![^\W_])(?:{phrase}|{starts})")

    def __call__(self, text: str, anchor: str = "") -> Markup:
        """The first mark gets the id `anchor`."""
        html, end = list[str](), 0
        for found in self._any.finditer(fold(text)):
            mark = '<mark id="{1}">{0}</mark>' if anchor and not html else "<mark>{0}</mark>"
            html.append(text[end : found.start()])
            html.append(Markup(mark).format(text[found.start() : found.end()], anchor))
            end = found.end()
        return Markup().join([*html, text[end:]])

    def finds(self, text: str) -> bool:
        return bool(self._any.search(fold(text)))

    def place_near(self, text: str, offset: int) -> int:
        """Of the whole phrase, or else of a word, soon after the offset."""
        near = fold(text[offset : offset + _NEARBY_CHARS])
        found = self._phrase.search(near) or self._any.search(near)
        return offset + (found.start() if found else 0)


def _start_of(word: str) -> str:
    shared = stem(word)
    while not word.startswith(shared):
        shared = shared[:-1]
    if len(shared) >= _LEAST_STEM_CHARS:
        return rf"{shared}[^\W_]*"
    return rf"{word}s?(?![a-z\d])"


def plain(snippet: str) -> str:
    for signs, kept in _SIGNS:
        snippet = re.sub(signs, kept, snippet)
    return " ".join(snippet.split())
