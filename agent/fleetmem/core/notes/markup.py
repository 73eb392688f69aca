"""Escapes the Markdown outside fences that would run, fetch, hide or link something in Obsidian.

Parsers disagree on what is code, so nothing doubtful is left to them: a code span stays on one
line and out of web addresses, and every other backtick is escaped.
"""

from __future__ import annotations

import re
from functools import partial

from fleetmem.core.notes.guard import BREAK, guard_code
from fleetmem.core.notes.patterns import pattern
from fleetmem.core.notes.verbatim import OURS, SPAN, protect

# What we may put a backslash before. The text's own backslashes before these are doubled.
_ESCAPABLE = "<[(%#:$=^&`"
_SIGNS = "<[]%#$=^&`\\"

# Parsers that link a bare address take all that follows it, backticks and backslashes too.
_ADDRESS = r":(?<=[A-Za-z]:)//[^ \t\n]*|:(?<=(?i:mailto):)[^ \t\n]*|\.(?<=(?i:www)\.)[^ \t\n]*"
_URL_PART = r"[^\s`<>()\\]"
_RISKS = "|".join(
    (
        r"\\\\*",
        r"``*",
        rf"<(?!https?://{_URL_PART}*>)(?=[A-Za-z/!?]|[^\s<>@{BREAK}]+@)",  # HTML, autolinks
        r"\[(?:(?<=[!\[]\[)|(?=\[))",  # images, embeds, wikilinks
        rf"\((?<=\]\()(?!https?://(?:{_URL_PART}|\({_URL_PART}*\))*\))",  # links, but to the web
        r":(?:(?<=[\]:]:)|(?<=(?i:obsidian):)(?=//))",  # definitions, Dataview fields, app links
        r"%(?:(?<=%%)|(?=%))",  # comments
        r"#(?<![A-Za-z0-9/)]#)(?=[0-9]*(?:[A-Za-z_/-]|[^\s\x00-\x7f]))",  # tags
        r"\^(?:(?<=\[\^)|(?=\[)|(?<!\w\^)(?=[A-Za-z0-9-]+[ \t]*(?:\n|\Z)))",  # footnotes, block ids
        r"=(?<!==)(?:=+(?=[^\s=])|==+(?=[ \t]+\S))",  # highlights
        r"&(?=#?[A-Za-z0-9]+;)",  # entities, which could spell anything
        r"\$",  # maths
    )
)
_TOKENS = f"{SPAN}|{_ADDRESS}|{_RISKS}"
_LINE_START = (
    r"\n(?P<marks>(?:[ \t>]|[-+*][ \t]|[0-9]{1,9}[.)][ \t])*)"
    r"(?:(?P<heading>#{1,6})(?![^ \t\n])|(?P<underline>-+|=+)(?=[ \t]*(?:\n|\Z))"
    r"|(?P<task>\[.\])(?![^ \t\n])|(?P<query>\$?=)|\[!(?!\[)|~~~)"
)
_MARK = r">|(?:[-+*]|[0-9]{1,9}[.)])[ \t]"  # of a quote or a list
_TABLE_RULE = r"\n[ \t>|:]*-[ \t|:-]*(?:\n|\Z)"


def escape_lines(text: str, is_typed: bool) -> str:
    """For guarded prose that holds no fence."""
    if "\n" in text or not text[:1].isalpha():
        text = pattern(_LINE_START).sub(_line_start, "\n\n" + text)[2:]
    text = protect(text, is_typed)
    if "|" not in text or "`" not in text:
        return _escape_within_lines(text, in_table=False)
    return "\n\n".join(
        _escape_within_lines(block, in_table=bool(pattern(_TABLE_RULE).search(block)))
        for block in text.split("\n\n")
    )


def escape_line(text: str) -> str:
    """For one guarded line, which may come to stand behind a bullet."""
    if not text[:1].isalpha():
        text = pattern(_LINE_START).sub(_line_start, ".\n+ " + text)[4:]
        text = BREAK + text if pattern(_MARK).match(text) else text
    return _escape_within_lines(protect(text, is_typed=True), in_table=False)


def escape_pipes(text: str) -> str:
    """Leaves an odd number of backslashes before each pipe, which all parsers take as escaped."""
    if "|" not in text:
        return text
    return pattern(r"\\.|\|").sub(lambda found: r"\|" if found[0] == "|" else found[0], text)


def code_spans(line: str) -> list[tuple[int, int]]:
    return [found.span() for found in pattern(rf"{SPAN}|\\.|`+").finditer(line) if found["code"]]


def remove_escapes(text: str) -> str:
    if "\\" not in text and f"{BREAK}`" not in text:
        return text
    # A backtick after an even number of backslashes still opens a span.
    return pattern(rf"{OURS}|{SPAN}|\\(?:\\\\)*`|\\\\*").sub(_unescaped, text)


def _line_start(match: re.Match[str]) -> str:
    marks, kind = match["marks"], match.lastgroup
    if kind == "heading" and not marks:
        return "\n" + "#" * min(max(len(match["heading"]) + 2, 4), 6)
    indented = len(marks) >= 4 or "\t" in marks
    follows_text = match.string[match.start() - 1 : match.start()] not in ("", "\n")
    harmless = (
        (kind == "task" and not marks)
        or (kind == "query" and not indented)
        or (kind == "underline" and not follows_text and not indented)
    )
    return match[0] if harmless else f"\n{marks}{BREAK}{match[0][1 + len(marks) :]}"


def _escape_within_lines(text: str, in_table: bool) -> str:
    for sign in _SIGNS:
        if sign in text:
            break
    else:
        if ":" not in text or not pattern("::|://").search(text):
            return text
    # Maths needs a second dollar sign with no space before it: "$5 or $6" is none.
    maths = "$" in text and bool(pattern(r"\$(?<! \$)").search(text, text.index("$") + 1))
    return pattern(_TOKENS).sub(partial(_token, maths, in_table), text)


def _token(maths: bool, in_table: bool, match: re.Match[str]) -> str:
    token = match[0]
    if match["code"]:
        code = guard_code(match["code"])
        ticks = "`" + match["more"]
        return ticks + (escape_pipes(code) if in_table else code) + ticks
    if token[0] not in ":." or token == ":":
        return _risk(maths, False, match)
    address = pattern(_RISKS).sub(partial(_risk, maths, True), token)
    is_app_link = match.string[max(match.start() - 8, 0) : match.start()].lower() == "obsidian"
    return "\\" + address if is_app_link and token[0] == ":" else address


def _risk(maths: bool, in_address: bool, match: re.Match[str]) -> str:
    token = match[0]
    if token[0] == "\\":
        return token * 2 if _is_before_escapable(match) else token
    if token == "$" and not maths:
        return token
    if token == "<" and in_address:
        return token + BREAK
    return "\\" + "\\".join(token)


def _unescaped(match: re.Match[str]) -> str:
    token = match[0]
    if match["word"]:
        return match["word"]
    if match["code"] or (token[-1] == "\\" and not _is_before_escapable(match)):
        return token
    return "\\" * (token.count("\\") // 2) + token.lstrip("\\")


def _is_before_escapable(match: re.Match[str]) -> bool:
    return match.end() < len(match.string) and match.string[match.end()] in _ESCAPABLE
