"""Reads the bullets of a memory note as items, and writes an item as a bullet."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from fleetmem.core.memory import categories
from fleetmem.core.memory.item import Item
from fleetmem.core.notes import escape, properties

__all__ = [
    "Item",
    "bare_words",
    "derived_id",
    "exact_parts",
    "format_item",
    "normalized",
    "parse",
    "prose_lines",
    "scope_of",
]

AGENT_OF_NOTE = {
    "claude": "claude-code",
    "copilot": "copilot-cli",
    "gemini": "gemini-cli",
    "qwen": "qwen-code",
}
_SCOPE_OF_NOTE = {
    "meta/memory.md": "global",
    "meta/user-profile.md": "user",
    "meta/lessons.md": "lessons",
    "meta/session-notes.md": "session",
}
_AGENT_NOTE = re.compile(r"meta/([^/]+)-memory\.md")
_BULLET = re.compile(r"(?:[-*+•]|\d{1,9}[.)])(?:\s+|$)(?:\[[ xX]\]\s+)?")
_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_FENCE = re.compile(r"`{3,}(?=[^`]*$)|~{3,}")
_RULE = re.compile(r"([-*_])(?:\s*\1){2,}")
_UNDERLINED = re.compile(r"(?<![^\n])(\r?\n|\A)([^\W\d].*)\n(?:(=)+|-{2,})[ \t\r]*$", re.M)
_DATE = re.compile(r"(?:\*\*|\[)?(\d{4}-\d\d-\d\d)(?:\*\*:?|:\*\*|\]:?|:|\s[-–—])\s+")
_ID = re.compile(r"\s\^([A-Za-z0-9-]+)$")
_SOURCE = re.compile(r"\s\((?:\[\[([^\[\]|]+)(?:\|([^\[\]]*))?\]\]|from ([^(),]+, [^(),\s]+))\)$")
_LONE_SOURCE = re.compile(r"\s\(from ([^(),\s]+)\)$")
_WORD = re.compile(r"\w+(?:\+\+|#)?|[<>=!]+")
# What must be the same letter for letter. Each starts only where a word does, to stay linear.
_EXACT = (
    r"((?<![\w.~$/\\-])(?:[\w.~$-]*(?:[/\\][\w.~$*@+-]+)+"  # a path
    r"|--?[A-Za-z][\w-]*"  # a flag
    r"|[\w-]*(?:\.[\w-]+)*\.[a-z][a-z0-9]{0,7}(?!\w))"  # a file's name
    r"|(?<!\w)(?:[-+]?\d+(?:[.,:]\d+)+|(?:[-+]\.?|(?<!\.)\.)\d+|\d+(?=%))%?)"  # a number
)


class _Bullet(NamedTuple):
    headings: tuple[str, ...]  # outermost first
    lines: list[tuple[int, str]]  # number, and text without the marker


def scope_of(path: str, project_id: str | None = None) -> tuple[str, str | None] | None:
    """The scope (or "lessons") and the owner of a memory note; None for any other note."""
    lowered = path.lower()
    if lowered in _SCOPE_OF_NOTE:
        return _SCOPE_OF_NOTE[lowered], None
    if agent := _AGENT_NOTE.fullmatch(lowered):
        return "agent", AGENT_OF_NOTE.get(agent[1], agent[1])
    if project_id and lowered.endswith("/memory.md"):
        return "project", project_id
    return None


def parse(path: str, text: str, project_id: str | None = None) -> list[Item]:
    """The items of a note. `project_id` stands in where a memory.md has lost that property."""
    if path.lower().endswith("/memory.md"):
        project_id = str(properties.read(text).get("project_id") or "") or project_id
    place = scope_of(path, project_id)
    if place is None:
        return []
    body = properties.split(text)[1]
    first_line = text.count("\n") - body.count("\n") + 1
    found = (_item(path, bullet, *place) for bullet in _bullets(_hashed(body), first_line))
    return [item for item in found if item.text]


def normalized(text: str) -> str:
    """Equal for texts that differ only in case, spacing and punctuation, `exact_parts` aside."""
    pieces = _pieces(text)
    words = [[p] if n % 2 else _WORD.findall(p.casefold()) for n, p in enumerate(pieces)]
    return " ".join(word for some in words for word in some) or bare_words(text)


def exact_parts(text: str) -> list[str]:
    """Its paths, file names and flags, and its numbers that have a sign or a point."""
    return _pieces(text)[1::2]


def bare_words(text: str) -> str:
    """With no case or punctuation at all: for finding words in a text, not for sameness."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(_WORD.findall(folded.rstrip("!. "))) or folded.strip()


def _pieces(text: str) -> list[str]:
    """Prose and exact parts by turns. A capital at the very start is only sentence case."""
    text = unicodedata.normalize("NFKC", text).replace("\u2212", "-").strip().rstrip("!. ")
    pieces = re.split(_EXACT, text[:1].lower() + text[1:])
    return [piece.rstrip(".") if n % 2 else piece for n, piece in enumerate(pieces)]


def derived_id(text: str) -> str:
    """The id of a bullet that has none. Nobody checks it for clashes, hence ten digits."""
    return "m-" + hashlib.sha256(normalized(text).encode(errors="replace")).hexdigest()[:10]


def format_item(
    text: str,
    date: str | None = None,
    source_label: str | None = None,
    source_path: str | None = None,
    item_id: str | None = None,
) -> str:
    """One bullet, without a line ending."""
    parts = ["-", f"{date}:" if date else "", escape.inline(" ".join(text.split()))]
    label = " ".join(re.sub(r"[\[\]()|<>`]", " ", source_label or "").split())
    if source_path:
        target = source_path.removesuffix(".md")
        parts.append(f"([[{target}|{label}]])" if label else f"([[{target}]])")
    elif label:
        parts.append(f"(from {label})")
    if item_id:
        parts.append(f"^{item_id}")
    return " ".join(part for part in parts if part)


def _hashed(body: str) -> str:
    """With underlined headings written with hashes instead, on the same lines."""
    return _UNDERLINED.sub(lambda m: f"{m[1]}{'#' if m[3] else '##'} {m[2]}\n", body)


def prose_lines(body: str, first_line: int) -> Iterator[tuple[int, int, str, bool]]:
    """Each line's number, indent and text, and whether it is in a code fence or a comment."""
    fence = closer = ""
    for number, raw in enumerate(body.lstrip("\ufeff").split("\n"), first_line):
        line = raw.strip()
        indent = len(raw[: len(raw) - len(raw.lstrip())].expandtabs(4))
        literal = True
        if fence:
            fence = "" if line.startswith(fence) and not line.strip(fence[0]) else fence
        elif closer:
            closer = "" if closer in line else closer
        elif opening := _FENCE.match(line):
            fence = opening[0]
        elif line.startswith(("<!--", "%%")):
            closer = "%%" if line[0] == "%" else "-->"
            closer = "" if closer in line[2:] else closer
        else:
            literal = False
        yield number, indent, line, literal


def _bullets(body: str, first_line: int) -> list[_Bullet]:
    bullets: list[_Bullet] = []
    headings: dict[int, str] = {}
    open_at: int | None = None  # the indent of the bullet that may still go on
    after_gap = False
    for number, indent, line, literal in prose_lines(body, first_line):
        if not line:
            after_gap = True
            continue
        marker = None if literal else _BULLET.match(line)
        if open_at is not None and indent >= open_at + 2:
            bullets[-1].lines.append((number, line[marker.end() :] if marker else line))
        elif literal or _RULE.fullmatch(line) or line[0] in ">|":
            open_at = None
        elif heading := _HEADING.match(line):
            level = len(heading[1])
            headings = {outer: name for outer, name in headings.items() if outer < level}
            headings[level] = escape.unescape(heading[2].removesuffix(" " + heading[1]).strip())
            open_at = None
        elif marker:
            bullets.append(_Bullet(tuple(headings.values()), [(number, line[marker.end() :])]))
            open_at = indent
        elif open_at is not None and not after_gap:
            bullets[-1].lines.append((number, line))
        else:
            open_at = None
        after_gap = False
    return bullets


def _item(path: str, bullet: _Bullet, scope: str, owner: str | None) -> Item:
    text, item_id, source, source_path = _without_trailers(bullet)
    date = _DATE.match(text)
    text = escape.unescape(text[date.end() :] if date else text)
    topic = bullet.headings[-1] if bullet.headings else None
    named = (categories.of_heading(heading) for heading in reversed(bullet.headings))
    is_lesson = scope == "lessons"
    category = "learned_pattern" if is_lesson else next(filter(None, named), None)
    if scope == "session":
        sessions = [name for name in bullet.headings if name.lower().startswith("session ")]
        owner = sessions[-1][len("session ") :].strip() if sessions else None
    return Item(
        id=item_id or derived_id(text),
        text=text,
        date=date[1] if date else None,
        kind="lesson" if is_lesson else "fact",
        category=category or categories.guess(text),
        scope="global" if is_lesson else scope,
        owner=owner,
        topic=topic,
        source=source,
        source_path=source_path,
        path=path,
        first_line=bullet.lines[0][0],
        last_line=bullet.lines[-1][0],
        id_written=item_id is not None,
    )


def _without_trailers(bullet: _Bullet) -> tuple[str, str | None, str | None, str | None]:
    """The text, id, source label and source path. Sub-bullets may follow the id's line."""
    lines = [" " + line for _, line in bullet.lines]
    end = next((n for n, line in enumerate(lines, 1) if _ID.search(line)), len(lines))
    text = "".join(lines[:end])
    item_id = label = link = None
    if written := _ID.search(text):
        text, item_id = text[: written.start()].rstrip(), written[1]
    if source := _SOURCE.search(text):
        text, link, label = text[: source.start()], source[1], source[2] or source[3]
    elif item_id and (source := _LONE_SOURCE.search(text)):
        # Without an id, "(from apt)" is more likely a person's own words.
        text, label = text[: source.start()], source[1]
    return " ".join((text + "".join(lines[end:])).split()), item_id, label, link
