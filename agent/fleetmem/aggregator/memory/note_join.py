"""Joins two notes section by section, with every line as it was typed. Everything here is pure."""

import re
from itertools import pairwise

from fleetmem.aggregator.memory.note_merge import place_for
from fleetmem.core import digests
from fleetmem.core.memory import journal, tags
from fleetmem.core.memory.outline import Outline, Section
from fleetmem.core.notes import properties

_STAND_IN = re.compile("\0[0-9a-f]+\0")  # no note holds it


def joined(text: str, other: str) -> str:
    """`text` with what it lacks of `other`, under the same headings. Twice is the same as once."""
    regions: dict[str, str] = {}
    into, source = (Outline(_hidden(each, regions)) for each in (text, other))
    _add_text(into, into.whole, source, source.whole)
    trail: list[Section] = []
    for section in source.sections:
        trail = [*(outer for outer in trail if outer.level < section.level), section]
        _add_text(into, _counterpart(into, source, trail), source, section)
    return with_properties(_STAND_IN.sub(lambda found: regions[found[0]], into.text), other)


def with_properties(text: str, other: str) -> str:
    """Those of `other` that it lacks. Lists, such as tags, get the entries of both."""
    own, adding = properties.read(text), dict[str, properties.Value]()
    for name, value in properties.read(other).items():
        present = own.get(name)
        if isinstance(present, list) and isinstance(value, list):
            adding[name] = present + [entry for entry in value if entry not in present]
        elif name not in own:
            adding[name] = value
    return properties.update(text, adding)


def _hidden(text: str, regions: dict[str, str]) -> str:
    """A private region may span headings, and must move in one piece."""
    for start, end in reversed(tags.regions(text, tags.PRIVATE)):
        stand_in = f"\0{digests.of_value(text[start:end])}\0"
        regions[stand_in] = text[start:end]
        text = text[:start] + stand_in + text[end:]
    return text


def _counterpart(into: Outline, source: Outline, trail: list[Section]) -> Section:
    """The section under the same headings, which are added if need be. Two titles are one."""
    found: Section | None = None
    for section in trail:
        outer = found
        if section == source.sections[0] and section.level == 1:
            found = next((each for each in into.sections[:1] if each.level == 1), None)
            continue
        if journal.heading_of(section):  # two entries of one minute stay two
            wanted = _own_lines(source, section)
            found = next((each for each in into.sections if _own_lines(into, each) == wanted), None)
        else:
            found = into.named(section.title, outer if section.level > 1 else None)
        if found is None:
            at = place_for(into, outer or into.whole, section.title)
            into.add_block(at, _lines(source, section.heading, section.start))
            found = next(each for each in into.sections if each.heading >= at)
    return found or into.whole


def _add_text(into: Outline, section: Section, source: Outline, adding: Section) -> None:
    present = [_lines(into, b.start, b.end) for b in into.blocks(section.start, section.own_end)]
    blocks = list(source.blocks(adding.start, adding.own_end))
    lacking = [block for block in blocks if _lines(source, block.start, block.end) not in present]
    if not lacking:
        return
    # Each with the blank lines and rules that follow it.
    ends = dict(pairwise([*(block.start for block in blocks), adding.own_end]))
    lines = [line for block in lacking for line in _lines(source, block.start, ends[block.start])]
    while not lines[-1].strip():
        lines.pop()
    if lacking[0].is_bullet:
        into.add_last(section, lines)
    else:
        into.add_block(section.own_end, lines)


def _own_lines(outline: Outline, section: Section) -> list[str]:
    return [line.text for line in outline.within(section.heading, section.own_end)]


def _lines(outline: Outline, start: int, end: int) -> list[str]:
    return [line.rstrip("\r\n") for line in outline.raw[start:end]]
