"""What each stretch of a note's text is: a reply that concludes, a guess on the way, a command."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import NamedTuple

# One letter each, as they are stored.
PROMPT = "p"  # or a subagent's brief; it begins a turn
CONCLUSION = "c"  # a reply that closes a turn
DECISION = "d"  # a plan, or the person's answer to a question
NARRATION = "n"
COMMIT = "m"
ERROR = "e"
STEP = "s"  # a command or another call
EDIT = "w"
DISCARDED = "x"  # rewound, refused, or a plan that was not approved
SUMMARY = "a"
TEXT = "t"  # a person's own, and all of a note that is no session
VERBATIM = (PROMPT, COMMIT, ERROR, STEP, EDIT)  # as typed or printed, where a reply is Markdown

Mark = tuple[int, str]  # where a role begins


class Span(NamedTuple):
    role: str
    start: int
    end: int


def pack(marks: list[Mark], start: int, end: int) -> str:
    """Those of one chunk. A role that goes on from the chunk before comes first, as a capital."""
    first, last = bisect_left(marks, (start,)), bisect_left(marks, (end,))
    packed = [f"{role}{at - start}" for at, role in marks[first:last]]
    return " ".join([f"{marks[first - 1][1].upper()}0", *packed] if first else packed)


def spans(chunks: Iterable[tuple[str, str]]) -> Iterator[Span]:
    """Of the chunks' texts joined, given each text with its packed marks."""
    role, start, before = TEXT, 0, 0
    for text, packed in chunks:
        for mark in packed.split():
            if mark[0].islower() or not before:
                at = before + int(mark[1:])
                if at > start:
                    yield Span(role, start, at)
                role, start = mark[0].lower(), at
        before += len(text)
    yield Span(role, start, before)
