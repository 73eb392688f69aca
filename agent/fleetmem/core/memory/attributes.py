"""What an item carries besides its words: sub-bullets such as `- cues: the NAS is slow`.

An older collector reads them as more words of the same item.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from fleetmem.core.guards.guard import STRAY
from fleetmem.core.memory import fact_checks
from fleetmem.core.memory.outline import BULLET, Block, Line
from fleetmem.core.notes import escape
from fleetmem.core.notes.guard import release
from fleetmem.core.notes.patterns import pattern

# As typed, and as a field of an item.
_NAMES = {
    **dict.fromkeys(("cue", "cues"), "cues"),
    **dict.fromkeys(("machine", "on"), "machine"),
    **dict.fromkeys(("guard", "guards"), "guards"),
    "ask": "asks",
    **dict.fromkeys(("check", "checks"), "checks"),
}
_ATTRIBUTE = re.compile(rf"(?i){BULLET.pattern}[*_]*({'|'.join(_NAMES)})[*_]* ?::?(?:\*\*|__)?(.*)")
_STRAY_GUARD = re.compile(rf"(?:{BULLET.pattern})?[*_]*[Gg]uard[*_]* ?:.*[`*]\.?$")
_BETWEEN_VALUES = "; "
_ANSWERS = {"yes": True, "true": True, "no": False, "false": False}
_CODE = r"(`+)(?!`)(.*[^`])\1\.?"
_QUOTED = r"""['"‘“]([^'"]*)['"’”]\.?"""
_LINK = r"\[\[(?:[^\[\]|]*/)?([^\[\]|/]+)(?:\|[^\[\]]*)?\]\]"
_BLOCK_ID = r"\s\^[A-Za-z0-9-]+$"
_EMPTY = "''"  # a guard with no pattern, which must not pass for none


def split(block: Block) -> tuple[list[Line], dict[str, list[Line]]]:
    """The lines of an item's own words, and those of each attribute, wrapped ones too."""
    named = {line.number: _name_of(line) for line in block.lines[1:] if line.is_bullet}
    has_guard = "guards" in named.values()
    own, found = block.lines[:1], dict[str, list[Line]]()
    current = own
    for line in block.lines[1:]:
        if line.is_bullet:
            name = named[line.number]
            is_attribute = name and _is_meant(name, _values([line])[0], has_guard)
            current = found.setdefault(name, []) if name and is_attribute else own
        current.append(line)
    return own, found


def read_all(own: list[Line], found: Mapping[str, list[Line]]) -> dict[str, Any]:
    """What `split` gave, as fields of an item."""
    fields = {name: _READERS[name](_values(lines)) for name, lines in found.items()}
    if any(_STRAY_GUARD.match(line.text) for line in own if not line.literal):
        fields["guards"] = f"{fields.get('guards', '')}\n{STRAY}".lstrip()
    return fields


def format_all(fields: Mapping[str, Any]) -> list[str]:
    """The sub-bullets for a change's fields."""
    values = {
        "machine": escape.inline(fields.get("machine", "")),
        "guard": fields.get("guard") and escape.code_span(fields["guard"]),
        "ask": fields.get("ask") and "yes",
        "check": fields.get("check") and escape.code_span(fields["check"]),
        "cues": escape.inline(_BETWEEN_VALUES.join(fields.get("cues", ()))),
    }
    return [f"  - {name}: {value}" for name, value in values.items() if value]


def has_cue(cues: str, cue: str) -> bool:
    """`cues` is an item's, joined. A cue may hold the separator itself."""
    gap = _BETWEEN_VALUES
    return f"{gap}{cue}{gap}" in f"{gap}{cues}{gap}"


def _name_of(line: Line) -> str | None:
    named = _ATTRIBUTE.match(line.text)
    return _NAMES.get(named[1].lower()) if named else None


def _is_meant(name: str, value: str, has_guard: bool) -> bool:
    """A person's "on: the first of each month" and "check: the oil" are words of the item."""
    if name == "asks":
        return has_guard and _answer(value) is not None
    if name == "checks":
        return bool(pattern(r"(?i)(?:port|unit|file)(?: ?[:=]| \S+$)").match(_literal(value)))
    return name != "machine" or has_guard or len(value.split()) == 1


def _values(lines: list[Line]) -> list[str]:
    """One for each time that a person gave the attribute."""
    values: list[str] = []
    for line in lines:
        if line.is_bullet and (named := _ATTRIBUTE.match(line.text)):
            values.append(named[2])
        else:
            values[-1] += f" {line.text}"
    return [value.strip() for value in values]


def _answer(value: str) -> bool | None:
    return _ANSWERS.get(_literal(value).lower().rstrip("."))


def _literal(value: str) -> str:
    """As code, in quotes or bare. Obsidian adds an id to a line that is linked to."""
    value = pattern(_BLOCK_ID).sub("", value)
    if code := pattern(_CODE).fullmatch(value):
        return release(code[2]).strip()
    quoted = pattern(_QUOTED).fullmatch(value)
    return escape.unescape(quoted[1] if quoted else value).replace("\\*", "*").strip()


def _machine(value: str) -> str:
    link = pattern(_LINK).fullmatch(value)
    return link[1] if link else _literal(value).rstrip(".")


_READERS: dict[str, Callable[[list[str]], object]] = {
    "cues": lambda values: escape.unescape(" ".join(_BETWEEN_VALUES.join(values).split())),
    "machine": lambda values: _BETWEEN_VALUES.join(dict.fromkeys(map(_machine, values))),
    "guards": lambda values: "\n".join(_literal(value) or _EMPTY for value in values),
    "checks": lambda values: "\n".join(fact_checks.plain(_literal(value)) for value in values),
    "asks": lambda values: all(map(_answer, values)),
}
