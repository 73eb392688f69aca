"""What an item carries besides its words: sub-bullets such as `- cues: the NAS is slow`.

An older collector reads them as more words of the same item.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from fleetmem.core.memory.outline import BULLET, Block, Line
from fleetmem.core.notes import escape

_NAMES = {"cue": "cues", "cues": "cues"}  # as typed, and as a field of an item or a change
_ATTRIBUTE = re.compile(rf"(?i){BULLET.pattern}[*_]*({'|'.join(_NAMES)})[*_]* ?::?(?:\*\*|__)?(.*)")
_BETWEEN_VALUES = "; "


def split(block: Block) -> tuple[list[Line], dict[str, list[Line]]]:
    """The lines of an item's own words, and those of each attribute, wrapped ones too."""
    own, found = block.lines[:1], dict[str, list[Line]]()
    current = own
    for line in block.lines[1:]:
        if line.is_bullet:
            named = _ATTRIBUTE.match(line.text)
            current = found.setdefault(_NAMES[named[1].lower()], []) if named else own
        current.append(line)
    return own, found


def value_of(lines: list[Line]) -> str:
    """On one line, also where a person gave the attribute several times."""
    values: list[str] = []
    for line in lines:
        if line.is_bullet and (named := _ATTRIBUTE.match(line.text)):
            values.append(named[2])
        else:
            values[-1] += f" {line.text}"
    return escape.unescape(_BETWEEN_VALUES.join(" ".join(each.split()) for each in values))


def format_all(fields: Mapping[str, Any]) -> list[str]:
    """The sub-bullets for a change's fields."""
    cues = _BETWEEN_VALUES.join(fields.get("cues", ()))
    return [f"  - cues: {escape.inline(cues)}"] if cues else []
