"""Adds to a note what it lacks of earlier texts. Everything here is pure."""

import re
from itertools import groupby

from fleetmem.aggregator.memory.note_diff import Diff, Part
from fleetmem.core.memory import private
from fleetmem.core.memory.outline import Headings, Outline, Section, lines_of
from fleetmem.core.notes import escape

_DATED = re.compile(r"\d{4}-\d\d-\d\d")
_TICKED = re.compile(r"\s*\S+ \[[xX]\] ")


def with_lacking(path: str, project: str | None, text: str, earlier: list[str]) -> str:
    """Each part goes under its old heading, after what is there."""
    present = Diff(path, project, "", text).new
    words, ids = {part.words for part in present}, {part.written_id for part in present}
    by_first_line = {part.lines[0]: part for part in present if part.block.is_bullet}
    adding: dict[Headings, list[tuple[bool, list[str]]]] = {}
    completing: dict[int, tuple[Part, Part, list[str]]] = {}
    for source in earlier:
        diff = Diff(path, project, source, "")
        for part in (part for part in diff.removed if part.words not in words):
            lines = _lines(diff, part)
            twin = by_first_line.get(part.lines[0])
            if twin and twin.block.start not in completing and len(lines) == len(part.lines) > 1:
                completing[twin.block.start] = twin, part, lines
            else:
                if part.written_id and part.written_id in ids:  # a later wording has its id
                    lines = [line.replace(f" ^{part.written_id}", "") for line in lines]
                adding.setdefault(part.block.headings, []).append((part.block.is_bullet, lines))
            words.add(part.words)
            ids.add(part.written_id)
    note = private.Masked(text)
    outline = Outline(note.text)
    for start in sorted(completing, reverse=True):
        _complete(outline, *completing[start])
    for headings, parts in adding.items():
        _add(outline, headings, parts)
    return note.unmask(outline.text) if adding or completing else text


def _lines(diff: Diff, part: Part) -> list[str]:
    lines = lines_of(diff.markdown_of(part))[len(part.block.headings) :]
    indent = part.block.lines[0].indent if part.block.is_bullet else 0
    return [re.sub(rf"^ {{0,{indent}}}", "", line.rstrip("\r\n")) for line in lines]


def _complete(outline: Outline, twin: Part, earlier: Part, lines: list[str]) -> None:
    """A bullet that is still there gets its sub-bullets back, and a task its tick."""
    indent, start = " " * twin.block.lines[0].indent, twin.block.start
    said = zip(earlier.lines, lines, strict=True)
    lacking = [indent + line for words, line in said if words not in twin.lines]
    outline.replace(twin.block.end, twin.block.end, lacking)
    if lacking and _TICKED.match(lines[0]):
        outline.replace(
            start, start + 1, [outline.raw[start].rstrip("\r\n").replace("[ ]", "[x]", 1)]
        )


def _add(outline: Outline, headings: Headings, parts: list[tuple[bool, list[str]]]) -> None:
    for is_bullet, run in groupby(parts, key=lambda part: part[0]):
        section, blocks = _section(outline, headings), [lines for _, lines in run]
        if is_bullet:
            outline.add_last(section, [line for lines in blocks for line in lines])
        else:
            outline.add_block(section.own_end, ["\n\n".join(map("\n".join, blocks))])


def _section(outline: Outline, headings: Headings) -> Section:
    """The one under these headings. It is made if it has to be, but a second title is not."""
    section: Section | None = None
    for level, title in headings:
        found = outline.named(title, section)
        if found is None and level == 1 and outline.sections:
            found = outline.sections[0] if outline.sections[0].level == 1 else None
        elif found is None:
            at = place_for(outline, section or outline.whole, title)
            outline.add_block(at, [f"{'#' * level} {escape.inline(title)}"])
            found = next(each for each in outline.sections if each.heading >= at)
        section = found
    return section or outline.whole


def place_for(outline: Outline, outer: Section, title: str) -> int:
    """At the end; but journals and logs have their newest entry first."""
    inside = (each for each in outline.sections if outer.start <= each.heading < outer.end)
    older = (each.heading for each in inside if _DATED.match(each.title) and each.title < title)
    return next(older, outer.end) if _DATED.match(title) else outer.end
