"""Pairs the equal lines of two versions of a text, in near-linear time (difflib is quadratic)."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence

Pair = tuple[int, int]
Line = tuple[int, int]  # its number and its key


def align(left: Sequence[int], right: Sequence[int]) -> list[Pair]:
    """Rising pairs of positions with equal keys. Keys that occur once on each side come first."""
    pairs: list[Pair] = []
    anchors = _anchors(left, right)
    for rows, columns in gaps(anchors, len(left), len(right)):
        anchored = rows.stop < len(left)
        if rows and columns:
            these = [(row, left[row]) for row in rows]
            those = [(column, right[column]) for column in columns]
            pairs += _between_anchors(these, those, anchored)
        if anchored:
            pairs.append((rows.stop, columns.stop))
    return pairs


def gaps(pairs: list[Pair], left_size: int, right_size: int) -> Iterator[tuple[range, range]]:
    """The unpaired positions before each pair, and after the last."""
    row = column = 0
    for next_row, next_column in [*pairs, (left_size, right_size)]:
        yield range(row, next_row), range(column, next_column)
        row, column = next_row + 1, next_column + 1


def _anchors(left: Sequence[int], right: Sequence[int]) -> list[Pair]:
    """The longest rising run of the keys that are unique on both sides."""
    in_left, in_right = Counter(left), Counter(right)
    columns = {
        key: column for column, key in enumerate(right) if in_right[key] == 1 == in_left[key]
    }
    rows = {columns[key]: row for row, key in enumerate(left) if key in columns}
    ends: list[int] = []
    before: dict[int, int] = {}
    for column in rows:
        length = bisect_left(ends, column)
        before[column] = ends[length - 1] if length else -1
        ends[length : length + 1] = [column]
    run = []
    column = ends[-1] if ends else -1
    while column >= 0:
        run.append((rows[column], column))
        column = before[column]
    return run[::-1]


def _between_anchors(left: list[Line], right: list[Line], anchored: bool) -> list[Pair]:
    tail = []
    # Notes grow at the end, so equal last lines mean nothing unless an anchor follows them.
    while anchored and left and right and left[-1][1] == right[-1][1]:
        tail.append((left.pop()[0], right.pop()[0]))
    shared = {key for _, key in left} & {key for _, key in right}
    left = [line for line in left if line[1] in shared]
    right = [line for line in right if line[1] in shared]
    pairs = _all_within(left, right)
    pairs = pairs or [(row, column) for column, row in _all_within(right, left)]
    return (pairs or _nearest(left, right)) + tail[::-1]


def _all_within(short: list[Line], long: list[Line]) -> list[Pair]:
    """Pairs for every line of `short`, or none."""
    pairs: list[Pair] = []
    for number, key in long:
        if len(pairs) < len(short) and short[len(pairs)][1] == key:
            pairs.append((short[len(pairs)][0], number))
    return pairs if len(pairs) == len(short) else []


def _nearest(left: list[Line], right: list[Line]) -> list[Pair]:
    """At each difference, skips on the side where the other's line comes up sooner."""
    in_left, in_right = _positions(left), _positions(right)
    pairs = []
    row = column = 0
    while row < len(left) and column < len(right):
        this, that = left[row][1], right[column][1]
        if this == that:
            pairs.append((left[row][0], right[column][0]))
            row, column = row + 1, column + 1
        elif _distance(in_left[that], row) <= _distance(in_right[this], column):
            row += 1
        else:
            column += 1
    return pairs


def _positions(lines: list[Line]) -> dict[int, list[int]]:
    positions: dict[int, list[int]] = {}
    for position, (_, key) in enumerate(lines):
        positions.setdefault(key, []).append(position)
    return positions


def _distance(positions: list[int], start: int) -> float:
    index = bisect_left(positions, start)
    return positions[index] - start if index < len(positions) else float("inf")
