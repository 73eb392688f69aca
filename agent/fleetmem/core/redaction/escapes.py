"""Text as it reads without backslash escapes.

Rules look at this view, so that they find the same things in a text however often JSON, a shell or
Markdown has escaped it.
"""

from __future__ import annotations

from bisect import bisect_left

from fleetmem.core.redaction.spans import Span, compiled

# Stands for a written-out \n, \r or \t. It ends a word, as in "a\nghp_…", but not a password.
# Printable text never holds it.
BREAK = "\x01"

_ESCAPE = r"\\+(?:(?P<punctuation>(?=[!-/:-@\[\]-`{-~]))|(?P<break>[nrt]))?"


class Unescaped:
    def __init__(self, original: str) -> None:
        self.original = original
        self.text = original
        self._positions: list[int] = []  # of each escaped character in `text`
        self._dropped = [0]  # characters left out so far, after each of them
        if "\\" in original:
            self._unescape()

    def _unescape(self) -> None:
        pieces = []
        done = 0
        for escape in compiled(_ESCAPE).finditer(self.original):
            kept = {"punctuation": "", "break": BREAK, None: "\\"}[escape.lastgroup]
            pieces += [self.original[done : escape.start()], kept]
            self._positions.append(escape.start() - self._dropped[-1])
            self._dropped.append(self._dropped[-1] + len(escape[0]) - len(kept))
            done = escape.end()
        self.text = "".join(pieces) + self.original[done:]

    def original_span(self, span: Span) -> Span:
        """A character's backslashes go with it."""
        return self._original_position(span[0]), self._original_position(span[1])

    def secret_span(self, span: Span) -> Span:
        """As `original_span`, but a quoted value goes on past a quote that is escaped inside it."""
        start, end = self.original_span(span)
        if not self._positions or not span[0] or self.text[span[0] - 1] not in "\"'":
            return start, end
        quote = self.original[self._original_position(span[0] - 1) : start]
        if not self.original.startswith("\\" * len(quote) + quote, end):
            return start, end
        for closing in compiled(r"\\*[\"']|\\+|\n").finditer(self.original, end, end + 4096):
            if closing[0] in (quote, "\n"):
                return start, closing.start()
        return start, end

    def _original_position(self, position: int) -> int:
        return position + self._dropped[bisect_left(self._positions, position)]
