"""A note that may have been written by hand, as its bullets and paragraphs."""

from __future__ import annotations

from typing import NamedTuple

from fleetmem.core.memory.outline import BULLET, Outline
from fleetmem.core.notes import escape


class Block(NamedTuple):
    headings: tuple[str, ...]  # outermost first, without the note's title
    text: str  # with its wrapped lines and sub-bullets
    is_bullet: bool


def read(text: str) -> list[Block]:
    outline = Outline(text)
    sections = {section.start - 1: section for section in outline.sections}
    headings: dict[int, str] = {}
    blocks: list[Block] = []
    last_line = indent = -9
    for line in outline.within(outline.whole.start, outline.whole.end):
        if section := sections.get(line.number):
            headings = {level: title for level, title in headings.items() if level < section.level}
            headings.update({section.level: section.title} if section.level > 1 else {})
            last_line = indent = -9
            continue
        if line.literal or not line.text.strip("-*_|: "):
            continue
        marker = BULLET.match(line.text)
        words = escape.unescape(line.text[marker.end() :] if marker else line.text)
        is_nested = indent >= 0 and line.indent >= indent + 2
        if is_nested or (line.number == last_line + 1 and not marker):
            blocks[-1] = blocks[-1]._replace(text=f"{blocks[-1].text} {words}")
        else:
            blocks.append(Block(tuple(headings.values()), words, bool(marker)))
            indent = line.indent if marker else -9
        last_line = line.number
    return blocks
