"""Sets a word as code where Markdown would eat its `*`, `_`, `~` or backslash.

A backslash before each would do too, but paths and secrets must stay in one piece for whoever reads
the file, and for older hosts. A zero-width space before the backticks says that they are ours.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from fleetmem.core.notes.guard import BREAK
from fleetmem.core.notes.patterns import pattern

Span = tuple[int, int]

# Longer runs are escaped: each length can cost one search to the end of the line.
SPAN = r"`(?<!``)(?P<more>`{0,7})(?!`)(?P<code>.*?[^`\n])`(?P=more)(?!`)"
OURS = rf"{BREAK}(?<!{BREAK}{BREAK})(?P<ticks>`+)(?P<word>[^`\s]+)(?P=ticks)(?:{BREAK}(?=`))?"

# In text that someone typed, every sign is meant as it stands. `markup` sees to other backslashes.
_IN_TYPED = (
    r"\*(?:(?<=\S\*)|(?=\S))|_(?:(?<![^\W_]_)(?=\w)|(?<=\S_)(?!\w)|(?=[!-~])(?<!\w_))|~~"
    r"|\\(?:[!\"')*+,./;>?@\\\]_{|}~-]|(?=\n))"
)
# In an agent's Markdown, only those that plainly belong to a path, a pattern or a name.
_IN_MARKDOWN = (
    r"\*(?<!\*\*)(?:(?<=/\*)(?!\*)|(?=/|\.\w)|(?<=\w\*)(?=\w))|__(?<!\w__)\w+__"
    r"|\\\\(?=\w)|\[\*\]|\\(?<=:\\)[\w\\]*\\_"
)
_PIECE = rf"{SPAN}|[^\s`|]+"
_EDGES = r"""([("']*(?:\*\*(?![/*]))?)(.*?)((?:(?<![/*])\*\*)?(?:(?<!\\)[.,;:!?)"'])*)"""
_TYPED_EDGES = r"""([("']*)(.*?)((?:(?<!\\)[.,;:!?)"'])*)"""
_ADDRESS = r"://|(?i:www\.|mailto:)"
_LONGEST_WORD = 2000


def protect(text: str, is_typed: bool) -> str:
    """For guarded text outside fences."""
    if "*" not in text and "_" not in text and "\\" not in text and "~~" not in text:
        return text
    risk = pattern(_IN_TYPED if is_typed else _IN_MARKDOWN)
    if not risk.search(text):
        return text
    lines = text.split("\n")
    ended = [f"{line}\n" for line in lines[:-1]] + lines[-1:]
    return "".join(_line(line, risk, is_typed) if risk.search(line) else line for line in ended)


def find_across(text: str, find: Callable[[str], list[Span]]) -> list[Span]:
    """What `find` sees once our backticks are gone. Each span takes in the whole of its words."""
    words = list(pattern(OURS).finditer(text))
    marks = {
        at
        for w in words
        for at in (*range(w.start(), w.start("word")), *range(w.end("word"), w.end()))
    }
    kept = [at for at in range(len(text)) if at not in marks]
    spans = []
    for first, after in find("".join(text[at] for at in kept)):
        start, end = kept[first], kept[after - 1] + 1
        crossed = [word for word in words if word.start() < end and word.end() > start]
        if crossed:
            spans.append((min(start, crossed[0].start()), max(end, crossed[-1].end())))
    return spans


def _line(line: str, risk: re.Pattern[str], is_typed: bool) -> str:
    """Our backticks must not pair with a stray one, nor become part of a web address."""
    strays = pattern("`+").findall(pattern(SPAN).sub("", line))
    longest = max(map(len, pattern("`+").findall(line))) if strays else 0
    if longest > 7 or pattern(rf"(?:{_ADDRESS})\S*[`|]").search(pattern(SPAN).sub("`", line)):
        return line
    return pattern(_PIECE).sub(partial(_piece, risk, is_typed, "`" * (longest + 1)), line)


def _piece(risk: re.Pattern[str], is_typed: bool, ticks: str, found: re.Match[str]) -> str:
    line, piece = found.string, found[0]
    if found["code"] or len(piece) > _LONGEST_WORD or "](" in piece or "<http" in piece:
        return piece
    hit = risk.search(line, found.start(), found.end() + 1)
    if not hit or hit.start() >= found.end():
        return piece
    edges = pattern(_TYPED_EDGES if is_typed else _EDGES).fullmatch(piece)
    assert edges
    before, word, after = edges.groups()
    apart = BREAK if not after and line.startswith("`", found.end()) else ""
    return f"{before}{BREAK}{ticks}{word}{ticks}{apart}{after}" if word else piece
