"""A note as lines under headings. Lines are added and removed whole, so all other bytes stay."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from fleetmem.core.memory.items import prose_lines
from fleetmem.core.notes import escape, properties
from fleetmem.core.notes.properties import BOM

BULLET = re.compile(r"(?:[-*+•]|\d{1,9}[.)])(?:\s+|$)")
_MARKER = re.compile(rf"^{BULLET.pattern}(?:\[.\]\s+)?")
_HEADING = re.compile(r"(#{1,6})\s+(.*?)(?:\s+#+)?")
_UNDERLINE = re.compile(r"=+|-{2,}")
_RULE = re.compile(r"([-*_])(?:\s*\1){2,}")


class Line(NamedTuple):
    number: int  # from 0, over the whole note
    indent: int
    text: str  # stripped
    literal: bool  # in a code fence or a comment


class Section(NamedTuple):
    level: int
    title: str
    heading: int
    start: int  # the line after its heading
    own_end: int  # where the next heading of any level is
    end: int  # where the next heading of its level or above is


class Outline:
    """A change moves lines, so look a section up again after each."""

    def __init__(self, text: str) -> None:
        self._bom = BOM if text.startswith(BOM) else ""
        self._newline = properties.line_ending(text)
        self._read(text.removeprefix(BOM))

    @property
    def text(self) -> str:
        return self._bom + "".join(self.raw)

    def within(self, start: int, end: int) -> list[Line]:
        """The lines that are not blank."""
        return [line for line in self._lines[start:end] if line.text]

    def bullets(self, section: Section) -> list[tuple[Line, str]]:
        """Each bullet of the section's own text, and all that it says on one line."""
        bullets, end = [], 0
        for line in filter(_is_bullet, self.within(section.start, section.own_end)):
            if line.number >= end:
                end = self.end_of_bullet(line)
                said = " ".join(each.text for each in self.within(line.number, end))
                bullets.append((line, escape.unescape(_MARKER.sub("", said))))
        return bullets

    def find(self, wanted: Callable[[str], bool], inside: Section | None = None) -> Section | None:
        outer = inside or self.whole
        found = [s for s in self.sections if outer.start < s.start <= outer.end and wanted(s.title)]
        # A note's title may repeat the name of one of its sections.
        return min(found, key=lambda section: section.level == 1, default=None)

    def named(self, title: str, inside: Section | None = None) -> Section | None:
        return self.find(lambda found: plain(found) == plain(title), inside)

    def replace(self, start: int, end: int, lines: list[str]) -> None:
        before = "".join(self.raw[:start])
        if lines and before and not before.endswith("\n"):
            before += self._newline
        added = "".join(line + self._newline for line in lines)
        self._read(before + added + "".join(self.raw[end:]))

    def add_block(self, at: int, lines: list[str]) -> None:
        """Insert lines, with a blank one between them and any neighbour."""
        above = [""] if at > 0 and self.raw[at - 1].strip() else []
        below = [""] if at < len(self.raw) and self.raw[at].strip() else []
        self.replace(at, at, [*above, *lines, *below])

    def add_section(self, title: str, lines: list[str], inside: Section | None = None) -> None:
        level = min(inside.level + 1, 6) if inside else 2
        heading = f"{'#' * level} {escape.inline(title)}"
        self.add_block((inside or self.whole).end, [heading, *lines])

    def add_last(self, section: Section, lines: list[str]) -> None:
        """Add a bullet at the end of the section's own text."""
        own = self.within(section.start, section.own_end)
        while own and _RULE.fullmatch(own[-1].text) and not own[-1].literal:
            own.pop()
        at = own[-1].number + 1 if own else section.start
        if own and not (own[-1].indent >= 2 or _is_bullet(own[-1])):
            self.add_block(at, lines)
        else:
            self.replace(at, at, lines)

    def add_first(self, section: Section, lines: list[str]) -> None:
        """Add a bullet before the section's first."""
        first = next(filter(_is_bullet, self.within(section.start, section.own_end)), None)
        if first:
            self.replace(first.number, first.number, [" " * first.indent + ln for ln in lines])
        else:
            self.add_last(section, lines)

    def end_of_bullet(self, bullet: Line) -> int:
        """The line after the bullet's wrapped lines and sub-bullets."""
        end = bullet.number + 1
        for line in self._lines[end:]:
            if not line.text:
                continue
            starts_block = line.literal or _is_bullet(line) or line.text[0] in "#>|"
            wraps = line.number == end and not starts_block and not _RULE.fullmatch(line.text)
            if line.indent < bullet.indent + 2 and not wraps:
                break
            end = line.number + 1
        return end

    def _read(self, text: str) -> None:
        self.raw = re.findall(r".*\n|.+", text)
        front, body = properties.split(text)
        first = len(re.findall(r".*\n|.+", front))
        *lines, after_end = map(Line._make, prose_lines(body + "\n.", first))
        self._lines = [*(Line(n, 0, "", False) for n in range(first)), *lines][: len(self.raw)]
        end = len(self.raw)
        if after_end.literal:  # a fence or comment was left open: what we add must come before it
            prose = [line.number + 1 for line in self._lines if not line.literal]
            end = max(prose, default=0)
        self.sections = _sections(self._lines, end)
        own_end = self.sections[0].heading if self.sections else end
        self.whole = Section(1, "", first, first, own_end, end)


def plain(title: str) -> str:
    """Equal for headings that differ only in case, spacing, emphasis or a closing colon."""
    return " ".join(title.casefold().strip("*_: ").split())


def _is_bullet(line: Line) -> bool:
    return not line.literal and bool(BULLET.match(line.text)) and not _RULE.fullmatch(line.text)


def _sections(lines: list[Line], end: int) -> list[Section]:
    sections = []
    next_of_level = [end] * 7
    for line in reversed(lines):
        if heading := _heading(lines, line):
            level, title, start = heading
            ends = next_of_level[6], next_of_level[level]
            sections.append(Section(level, escape.unescape(title), line.number, start, *ends))
            next_of_level[level:] = [line.number] * (7 - level)
    return sections[::-1]


def _heading(lines: list[Line], line: Line) -> tuple[int, str, int] | None:
    """Its level, its title and the line after it. It may be underlined rather than hashed."""
    number = line.number
    if line.literal or line.indent > 3:
        return None
    if hashed := line.text[:1] == "#" and _HEADING.fullmatch(line.text):
        return len(hashed[1]), hashed[2], number + 1
    stands_alone = line.text[:1].isalpha() and not (
        line.indent or (number and lines[number - 1].text)
    )
    if stands_alone and number + 1 < len(lines) and _UNDERLINE.fullmatch(lines[number + 1].text):
        return 1 if "=" in lines[number + 1].text else 2, line.text, number + 2
    return None
