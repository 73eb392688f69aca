"""Stretches of text, and the marker that takes a secret's place."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache

Span = tuple[int, int]

MARKER = "[redacted]"


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compiles on first use: most runs need few of our patterns, and start-up time counts."""
    return re.compile(pattern)


def replace_spans(text: str, spans: Iterable[Span], replacement: str) -> str:
    """Spans that overlap or touch share one replacement."""
    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not pieces:
            pieces += (text[done:start], replacement)
        done = max(done, end)
    return "".join(pieces) + text[done:]


def outside_markers(text: str, spans: list[Span]) -> list[Span]:
    """Drops the spans that cover nothing but a marker, or a part of one."""
    if not spans:
        return spans
    marked = bytearray(len(text))
    for marker in compiled(r"(?<!\\)\\*\[redacted\\*\]").finditer(text):
        marked[marker.start() : marker.end()] = b"\1" * len(marker[0])
    return [(start, end) for start, end in spans if marked.find(0, start, end) >= 0]
