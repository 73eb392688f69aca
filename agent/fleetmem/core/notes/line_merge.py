"""Tells the user's lines from ours in a region that both have written to."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from zlib import crc32

from fleetmem.core.notes.align import align, gaps
from fleetmem.core.notes.line_digests import BLANK, LineDigests, encoded, key_of
from fleetmem.core.notes.patterns import pattern

_REACH = 50  # how many lines are compared with each changed line, which keeps time linear
_SEARCHED_BYTES = 2000  # the longest line in whose middle an insertion is looked for
_CALLOUT = "> [!"

Merged = list[tuple[str, bool]]  # each line, and whether the user added it


def holds_all(current: list[str], new: list[str]) -> bool:
    """Whether each new line is there, in order, as it is or as the user altered it."""
    lines = iter(current)
    return all(
        any(line.rstrip() == ours.rstrip() or _resembles(line, ours) for line in lines)
        for ours in new
    )


def merge_lines(
    current: list[str], base: list[int], new: list[str], exact: bool, open_end: bool
) -> Merged:
    """The new lines, with the user's kept beside the lines that they followed.

    `base` has the keys of what we last wrote, or, if not `exact`, of something like it.
    A line of ours that the user deleted comes back. With `open_end`, what follows our last line
    was below the region, and stays at the end.
    """
    keys, new_keys = list(map(key_of, current)), list(map(key_of, new))
    altered = dict(_alterations(current, keys, new, new_keys, set(base), exact))
    keys = [altered.get(row, key) for row, key in enumerate(keys)]
    ours = {row for row, _ in align(keys, base)}
    if not exact:
        ours.update(row for row, _ in align(keys, new_keys))
    our_rows = sorted(ours | altered.keys())
    # A line is the same one after it has gone into a callout.
    bare = {key: key_of(line.lstrip("> ")) for key, line in zip(keys + new_keys, current + new)}
    kept = align([bare[keys[row]] for row in our_rows], [bare[key] for key in new_keys])
    first_below = our_rows[-1] + 1 if open_end and our_rows else None
    merged: Merged = []
    for rows, columns in gaps([(our_rows[at], to) for at, to in kept], len(current), len(new)):
        fresh = ((new[column], False) for column in columns)
        for row in rows:
            if row == first_below:
                merged += fresh
            if row in altered or row not in ours:
                merged.append((current[row], True))
            elif successor := next(fresh, None):
                merged.append(successor)
        merged += fresh
        if rows.stop < len(current):
            line = current[rows.stop] if rows.stop in altered else new[columns.stop]
            merged.append((line, False))
    before = [(line, row not in ours and row not in altered) for row, line in enumerate(current)]
    return _with_whole_callouts(merged, before)


def _with_whole_callouts(merged: Merged, before: Merged) -> Merged:
    """Remarks that a callout has closed around would cut it in two, so they follow it."""
    chosen = {line for lines, _, is_inside in _runs(before) if is_inside for line in lines}
    whole: Merged = []
    waiting: Merged = []
    for lines, added, is_inside in _runs(merged):
        if is_inside and not all(line in chosen or _continues_callout(line) for line in lines):
            if remark := "\n".join(lines).strip("\n"):
                waiting += [(line, True) for line in ("", *remark.split("\n"))]
            continue
        for line in lines:
            if not _continues_callout(line):
                whole += waiting + [("", True)] * bool(waiting and line)
                waiting = []
            whole.append((line, added))
    return whole + waiting


def _runs(merged: Merged) -> Iterator[tuple[list[str], bool, bool]]:
    """Each run of lines, whether the user added it, and if so whether within a callout of ours."""
    runs = [(added, [line for line, _ in run]) for added, run in groupby(merged, itemgetter(1))]
    is_open = False
    for number, (added, lines) in enumerate(runs, 1):
        goes_on = number < len(runs) and _continues_callout(runs[number][1][0])
        yield lines, added, added and is_open and goes_on
        for line in () if added else lines:
            is_open = line.startswith(_CALLOUT) or (is_open and line.startswith(">"))


def _continues_callout(line: str) -> bool:
    return line.startswith(">") and not line.startswith(_CALLOUT)


def added_lines(current: list[str], base: LineDigests) -> list[str]:
    """The lines that are neither ours nor made from one of ours."""
    keys = list(map(key_of, current))
    dropped = {row for row, _ in align(keys, base.keys) if keys[row] == BLANK}
    added = {row for row, key in enumerate(keys) if key == BLANK} - dropped
    for rows, columns in _changes(keys, base.keys):
        suspects = {row: encoded(current[row]).rstrip() for row in rows}
        missing = [(base.keys[column], base.sizes[column]) for column in columns]
        added.update(_innocent(suspects, missing))
    return [current[row] for row in sorted(added)]


def _changes(left: list[int], right: list[int]) -> Iterator[tuple[list[int], list[int]]]:
    """Each place where the user's side has lines of its own. Blank lines would only mislead."""
    rows = [row for row, key in enumerate(left) if key != BLANK]
    columns = [column for column, key in enumerate(right) if key != BLANK]
    pairs = align([left[row] for row in rows], [right[column] for column in columns])
    for these, those in gaps(pairs, len(rows), len(columns)):
        if these:
            yield rows[these.start : these.stop], columns[those.start : those.stop]


def _alterations(
    current: list[str],
    keys: list[int],
    new: list[str],
    new_keys: list[int],
    known: set[int],
    exact: bool,
) -> Iterator[tuple[int, int]]:
    """The rows that hold the user's version of a line that we still write, with its key."""
    # Without an exact base, a merely similar line may be an older one of ours.
    stands_for = _resembles if exact else _contains
    for rows, columns in _changes(keys, new_keys):
        missing = [column for column in columns if new_keys[column] in known]
        start = 0
        for row in (row for row in rows if keys[row] not in known):
            for index in range(start, min(start + _REACH, len(missing))):
                if stands_for(current[row], new[missing[index]]):
                    yield row, new_keys[missing[index]]
                    start = index + 1
                    break


def _contains(line: str, ours: str) -> bool:
    return any(map(str.isalnum, ours)) and ours.strip() in line


def _resembles(line: str, ours: str) -> bool:
    if not ours.strip() or len(ours) > 4 * len(line):
        return False
    same_ends = _same_start(line, ours) + _same_start(line[::-1], ours[::-1])
    words = set(pattern(r"\w+").findall(ours))
    shared = words.intersection(pattern(r"\w+").findall(line))
    return 2 * same_ends > len(ours) or 2 * len(shared) > len(words) or _contains(line, ours)


def _same_start(left: str, right: str) -> int:
    differences = (at for at, (this, that) in enumerate(zip(left, right)) if this != that)
    return next(differences, min(len(left), len(right)))


def _innocent(suspects: dict[int, bytes], missing: list[tuple[int, int]]) -> list[int]:
    """Each missing line of ours takes with it the suspect that it most likely became."""
    rows = list(suspects)
    thorough = len(rows) * len(missing) <= _REACH
    reworded = []
    for key, size in missing:
        grown = [row for row in rows[:_REACH] if _grew_from(suspects[row], key, size, thorough)]
        if grown:
            rows.remove(grown[0])
        else:
            reworded.append(size)
    for size in reworded:
        misfits = sorted((abs(len(suspects[row]) - size), row) for row in rows[:_REACH])
        # When lengths cannot decide, forgetting wins and all that are close go.
        guilty = {row for misfit, row in misfits if misfit <= max(misfits[0][0], size // 5)}
        rows[:_REACH] = [row for row in rows[:_REACH] if row not in guilty]
    return rows


def _grew_from(line: bytes, key: int, size: int, thorough: bool) -> bool:
    """Whether the line is one of ours with text put in at one place."""
    extra = len(line) - size
    places = range(size + 1) if thorough and size <= _SEARCHED_BYTES else (0, size)
    return extra >= 0 and any(crc32(line[:at] + line[at + extra :]) == key for at in places)
