"""Results go to stdout; notices, warnings and progress go to stderr."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from fleetmem.cli import terminal
from fleetmem.core.plurals import counted

if TYPE_CHECKING:
    from fleetmem.host.collector.collect import Problem

_PROBLEMS_SHOWN = 10


def notice(text: str) -> None:
    _clear_progress()
    print(text, file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2))


def print_table(rows: Sequence[Sequence[object]]) -> None:
    print(*table_lines(rows), sep="\n")


def table_lines(rows: Sequence[Sequence[object]]) -> list[str]:
    """The first row is the heading."""
    cells = [["-" if value in (None, "") else str(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def warn_of_problems(problems: Sequence[Problem]) -> None:
    if not problems:
        return
    records = counted(sum(problem.times for problem in problems), "record")
    in_files = counted(len({problem.path for problem in problems}), "file")
    notice(f"warning: {in_files} not understood in whole or in part ({records}):")
    for problem in problems[:_PROBLEMS_SHOWN]:
        notice(f"  {problem.agent}: {problem.path}: {problem.what} (x{problem.times})")
    if len(problems) > _PROBLEMS_SHOWN:
        notice(f"  and {len(problems) - _PROBLEMS_SHOWN:,} more")


class ProgressLine:
    """Silent for quick work. On a terminal it redraws one line; in a log it adds a few."""

    def __init__(self) -> None:
        self._on_terminal = sys.stderr.isatty()
        self._due = time.monotonic() + 1

    def __call__(self, doing: str, done: int, total: int) -> None:
        if time.monotonic() < self._due:
            return
        line = f"{doing}: {done:,} of {total:,}"
        if self._on_terminal:
            _clear_progress()
            print(line, end="", file=sys.stderr, flush=True)
        else:
            notice(line)
        self._due = time.monotonic() + (0.2 if self._on_terminal else 2)

    def __enter__(self) -> ProgressLine:
        return self

    def __exit__(self, *_: object) -> None:
        _clear_progress()
        sys.stderr.flush()


def _clear_progress() -> None:
    if sys.stderr.isatty():
        terminal.control(sys.stderr, "\r\x1b[K")
