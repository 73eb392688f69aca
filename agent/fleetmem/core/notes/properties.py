"""A note's properties (YAML front matter), edited in place so that the user's bytes survive."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from fleetmem.core.notes import yaml_values
from fleetmem.core.notes.patterns import pattern
from fleetmem.core.notes.yaml_values import Value

__all__ = ["BOM", "Value", "line_ending", "read", "split", "update"]

BOM = "\ufeff"
_KEY = rf"((?P<word>[\w-]+)|{yaml_values.QUOTED}|.*?):(?!\S)"


class _Entry(NamedTuple):
    key: str
    start: int  # line numbers in the front matter
    end: int
    source: str  # all that follows the colon


def split(text: str) -> tuple[str, str]:
    """The front matter, with its dashes and any BOM before it, and the rest."""
    opener = pattern(r"\ufeff?---[ \t]*\r?(?=\n)").match(text)
    closer = opener and pattern(r"\n---[ \t]*\r?(?:\n|\Z)").search(text, opener.end())
    end = closer.end() if closer else 0
    return text[:end], text[end:]


def read(text: str) -> dict[str, Value]:
    """Dates come as text. What is not understood is left out or read as None."""
    return {
        entry.key: yaml_values.parse(entry.source) for entry in _entries(_lines(split(text)[0]))
    }


def update(text: str, values: Mapping[str, Value]) -> str:
    """Set these keys, or remove those given as None. All other bytes stay."""
    front, body = split(text)
    newline = line_ending(text)
    if not front:
        if all(value is None for value in values.values()):
            return text
        front = (BOM if text.startswith(BOM) else "") + f"---{newline}---{newline}"
        body = text.removeprefix(BOM)
    lines = _lines(front)
    pending = dict(values)
    for entry in reversed(list(_entries(lines))):
        if entry.key not in values:
            continue
        value = pending.pop(entry.key, None)  # of a repeated key, only the last is kept
        if value is None or not _same(yaml_values.parse(entry.source), value):
            lines[entry.start : entry.end] = _rewritten(entry, value, newline)
    lines[-1:-1] = [line + newline for entry in pending.items() for line in _written(*entry)]
    return "".join(lines) + body


def line_ending(text: str) -> str:
    """That of the first line."""
    return "\r\n" if text.endswith("\r\n", 0, text.find("\n") + 1) else "\n"


def _lines(front: str) -> list[str]:
    return pattern(r".*\n|.+").findall(front)


def _entries(lines: list[str]) -> Iterator[_Entry]:
    starts = [number for number in range(1, len(lines) - 1) if lines[number][0] not in " \t\r\n#-]"]
    for start, end in zip(starts, [*starts[1:], len(lines) - 1]):
        while end > start + 1 and lines[end - 1].lstrip()[:1] in ("", "#"):
            end -= 1
        if key := pattern(_KEY).match(lines[start]):
            source = "".join(lines[start:end])[key.end() :]
            yield _Entry(key["word"] or yaml_values.text_of(key[1].strip()), start, end, source)


def _same(old: Value, new: Value) -> bool:
    return old == new and isinstance(old, bool) == isinstance(new, bool)


def _written(key: str, value: Value) -> list[str]:
    if value is None:
        return []
    name = yaml_values.dump(key)
    if not isinstance(value, list):
        return [f"{name}: {yaml_values.dump(value)}"]
    if not value:
        return [f"{name}: []"]
    return [f"{name}:", *(f"  - {yaml_values.dump(item)}" for item in value)]


def _rewritten(entry: _Entry, value: Value, newline: str) -> list[str]:
    """The entry's new lines, with the comments that were among the old ones."""
    lines = _written(entry.key, value)
    first, *rest = entry.source.replace("\r", "").split("\n")
    comment = yaml_values.comment_of(first)
    if lines:
        lines[0] += comment
    elif comment:
        lines.append(comment.lstrip())
    if first.strip()[:1] not in ("|", ">", '"', "'"):  # there, a "#" on a later line is text
        lines += filter(None, (yaml_values.comment_of(" " + line).strip() for line in rest))
    return [line + newline for line in lines]
