"""A generated note: properties, and one region of ours between two markers.

The first marker holds the digest of the body that we last wrote. While the region matches it, the
region is purely ours; otherwise the user's lines are found by the line digests and kept. The digest
is followed by the keys of any lines that the user made from ours, so that `leftovers` still knows
them when our own version has long gone.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple
from zlib import crc32

from fleetmem.core.notes import line_merge
from fleetmem.core.notes.line_digests import LineDigests, encoded, key_of
from fleetmem.core.notes.patterns import pattern
from fleetmem.core.notes.properties import BOM, Value, line_ending, read, split, update

_BEGIN = r"<!-- fleetmem:begin ?(\w{0,8})(\w*) -->(?:[ \t]*\r?\n)?"
_END = r"<!-- fleetmem:end -->(?:[ \t]*\r?\n)?"
_SHARED_LISTS = ("tags", "cssclasses")  # the user may add to these, and they never hold our text


class _Note(NamedTuple):
    above: str  # with the front matter
    region: str  # with plain newlines; it reaches as far as it can where a marker is missing
    below: str
    digest: str | None  # None if the first marker is missing
    has_end: bool
    altered: set[int]


def line_digests(body: str) -> bytes:
    """What the caller keeps of a body that it wrote, to pass to the next `merge` or `leftovers`."""
    return LineDigests.of(_whole_lines(body)).pack()


def merge(
    current: str | None, properties: Mapping[str, Value], body: str, previous_digests: bytes | None
) -> str:
    """The note with these properties and this body, and with all that the user added."""
    body = _whole_lines(body)
    digest = _digest(body)
    if current is None:
        return update("", properties) + _marked(digest, body, "\n")
    newline = line_ending(current)
    text = update(current, _with_users_items(properties, current))
    note = _parse(text)
    if note.digest is None and not note.has_end and previous_digests is None:
        return _with_gap(text, newline) + _marked(digest, body, newline)
    if note.digest == digest and note.has_end and _is_complete(note.region, body):
        return text
    before = after = ""
    if _digest(note.region) != note.digest:
        base = LineDigests.of(body)
        if previous_digests is not None and note.digest != digest:
            base = LineDigests.unpack(previous_digests)
        exact = _fits(base, note) and (previous_digests is not None or note.digest is not None)
        before, body, after = _merged(note, body, base, exact)
        digest += "".join(f"{key:08x}" for key in sorted(_altered_keys(note, base, exact)))
    above = _ended(note.above, newline) + before.replace("\n", newline)
    return above + _marked(digest, body, newline) + after.replace("\n", newline) + note.below


def leftovers(current: str, previous_digests: bytes | None, our_keys: Iterable[str]) -> str:
    """Only the user's own properties and text, or "" if there are none.

    Without digests that fit an edited region, all of the region goes. If `our_keys` is the mapping
    that was given to `merge`, the tags that the user added to ours stay too.
    """
    removals: dict[str, Value] = dict.fromkeys(our_keys)
    if isinstance(our_keys, Mapping):
        removals.update(
            {key: _users_items(key, our_keys, current) or None for key in _SHARED_LISTS}
        )
    text = update(current, removals)
    front, own = split(text)
    note = _parse(text)
    base = None if previous_digests is None else LineDigests.unpack(previous_digests)
    if base or note.digest is not None or note.has_end:
        above = _without_displaced_properties(note.above[len(front) :], removals)
        own = _whole_lines(above) + _added_text(note, base) + _whole_lines(note.below)
        own = pattern(f"{_BEGIN}|{_END}").sub("", own)
        ours = note.altered.union(base.keys if base else ())
        own = "".join(f"{line}\n" for line in _lines(own) if not _is_copy(line, ours))
        own = _whole_lines(own.lstrip(BOM).strip("\n")).replace("\n", line_ending(current))
    if not front.strip(BOM + "- \t\r\n"):
        front = ""
    return front + own if front or own.strip() else ""


def is_retitled(text: str, previous_digests: bytes | None) -> bool:
    """Whether the user changed the `title` property, which we write like the first heading."""
    title = read(text).get("title")
    heading = pattern(r"(?m)^# (.*?)(?: \(part \d+\))?$").search(_parse(text).region)
    if not (title and heading):
        return False
    if previous_digests and key_of(heading[0]) not in LineDigests.unpack(previous_digests).keys:
        return _letters(title) == _letters(heading[1]) and is_of_write(text, previous_digests)
    return _letters(title) != _letters(heading[1])


def _letters(text: Value) -> str:
    return "".join(filter(str.isalnum, str(text)))


def is_of_write(text: str, digests: bytes) -> bool:
    """Whether the note comes from the write that left these digests, edited since or not."""
    begin = pattern(_BEGIN).search(text)
    return not begin or begin[1] == f"{LineDigests.unpack(digests[:4]).checksum:08x}"


def is_unedited(text: str) -> bool:
    note = _parse(text)
    return _digest(note.region) == note.digest and not note.altered


def _parse(text: str) -> _Note:
    start = len(split(text)[0]) or int(text.startswith(BOM))
    begin = pattern(_BEGIN).search(text, start)
    top, start = begin.span() if begin else (start, start)
    end = pattern(_END).search(text, start)
    stop, bottom = end.span() if end else (len(text), len(text))
    region = _whole_lines(text[start:stop])
    digest, keys = begin.groups() if begin else (None, "")
    altered = {int(key, 16) for key in pattern("[0-9a-f]{8}").findall(keys)}
    return _Note(text[:top], region, text[bottom:], digest, bool(end), altered)


def _is_complete(region: str, body: str) -> bool:
    return region == body or line_merge.holds_all(_lines(region), _lines(body))


def _merged(note: _Note, body: str, base: LineDigests, exact: bool) -> tuple[str, str, str]:
    """The text before, in and after the region. A missing marker goes back next to our lines."""
    merged = line_merge.merge_lines(
        _lines(note.region), base.keys, _lines(body), exact, open_end=not note.has_end
    )
    lines = [f"{line}\n" for line, _ in merged]
    ours = [number for number, (_, added) in enumerate(merged) if not added]
    start = ours[0] if ours and note.digest is None else 0
    stop = ours[-1] + 1 if ours and not note.has_end else len(lines)
    return "".join(lines[:start]), "".join(lines[start:stop]), "".join(lines[stop:])


def _altered_keys(note: _Note, base: LineDigests, exact: bool) -> set[int]:
    lines = _lines(note.region)
    keys = {key_of(line) for line in lines if line.strip()}
    added = set(map(key_of, line_merge.added_lines(lines, base))) if exact else keys
    return keys.difference(added, base.keys) | (keys & note.altered)


def _added_text(note: _Note, base: LineDigests | None) -> str:
    if base is None or not _fits(base, note) or _digest(note.region) == note.digest:
        return ""
    return "".join(f"{line}\n" for line in line_merge.added_lines(_lines(note.region), base))


def _fits(base: LineDigests, note: _Note) -> bool:
    """False if the digests are of another write than the note, as after a crash."""
    return note.digest in (None, f"{base.checksum:08x}")


def _is_copy(line: str, our_keys: set[int]) -> bool:
    """Rules and fence lines say nothing, and the user's own text needs them."""
    return key_of(line) in our_keys and not pattern(r"\W*|[> ]*```+\w*").fullmatch(line)


def _without_displaced_properties(above: str, removals: Mapping[str, Value]) -> str:
    """Text typed at the very top of a note turns its properties into ordinary lines."""
    start = above.find("\n---") + 1
    return above[:start] + update(above[start:], dict.fromkeys(removals))


def _with_users_items(properties: Mapping[str, Value], current: str) -> dict[str, Value]:
    values = dict(properties)
    for key in _SHARED_LISTS:
        ours = values.get(key)
        if isinstance(ours, list):
            present = _items(read(current).get(key))
            values[key] = present + [item for item in ours if item not in present]
    return values


def _users_items(key: str, ours: Mapping[str, Value], current: str) -> list[str]:
    return [item for item in _items(read(current).get(key)) if item not in _items(ours.get(key))]


def _items(value: Value) -> list[str]:
    if isinstance(value, list):
        return value
    return [] if value is None else [str(value)]


def _marked(digest: str, region: str, newline: str) -> str:
    text = f"<!-- fleetmem:begin {digest} -->\n{region}<!-- fleetmem:end -->\n"
    return text if newline == "\n" else text.replace("\n", newline)


def _digest(body: str) -> str:
    return f"{crc32(encoded(body)):08x}"


def _whole_lines(text: str) -> str:
    text = _ended(text, "\n")
    return text.replace("\r\n", "\n") if "\r" in text else text


def _ended(text: str, newline: str) -> str:
    return text if text in ("", BOM) or text.endswith("\n") else text + newline


def _with_gap(text: str, newline: str) -> str:
    return _ended(text, newline) + (newline if split(text)[1].strip() else "")


def _lines(text: str) -> list[str]:
    return text.split("\n")[:-1]
