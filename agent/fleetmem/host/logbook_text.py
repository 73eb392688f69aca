"""The logbook as plain lines, for `changes` and its tool. Times are in this machine's zone."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import datetime
from itertools import groupby

from fleetmem.core import times
from fleetmem.core.index.period import bound
from fleetmem.core.notes.logbook_note import Entry, day_heading
from fleetmem.host import report


def beginning(since: str | None) -> str:
    """A day begins at midnight here, as the lines show it."""
    if not since:
        return ""
    is_day = since.strip().lower() in ("today", "yesterday")
    found = bound(since, time.time() + is_day * time.localtime().tm_gmtoff)
    if len(found) != len("2026-10-11") or found < "1971":
        return found
    return times.from_seconds(datetime.fromisoformat(found).timestamp())


def why_none(
    machine: str | None, names: Collection[str], find: Callable[..., list[Entry]], is_host: bool
) -> str:
    """So that an empty list is no all-clear. `find` gives all the entries for some names."""
    share = (report.last_sync().get("welcome") or {}).get("share", "own")
    if is_host and share != "own":
        return "This host's share of the vault has no logbook. Ask on the aggregator."
    if machine and not find(names):
        others = ", ".join(sorted({entry.machine for entry in find([])}))
        return f"The logbook has nothing on {machine}." + f" It has: {others}." * bool(others)
    return "No such change is recorded. `--all` adds the commands that only looked."


def lines(entries: Iterable[Entry]) -> Iterator[str]:
    """The newest day and session first, and a session's commands in the order that they ran."""
    timed = ((datetime.fromtimestamp(times.to_seconds(e.at)).astimezone(), e) for e in entries)
    for heading, of_day in groupby(timed, lambda pair: day_heading(pair[0])):
        yield heading
        visits: dict[tuple[str, str], list[tuple[datetime, Entry]]] = {}
        for moment, entry in of_day:
            visits.setdefault((entry.machine, entry.session_id), []).append((moment, entry))
        for visit in visits.values():
            yield from _of_visit(visit[::-1])


def _of_visit(visit: list[tuple[datetime, Entry]]) -> Iterator[str]:
    first = visit[0][1]
    yield f"  {first.machine}: {first.title} ({first.agent} on {first.host})"
    yield f"  {first.path or first.session_id}"
    for asked, turn in groupby(visit, lambda pair: pair[1].asked):
        yield from [f"    Asked: {asked}"] * bool(asked)
        for moment, entry in turn:
            marks = " (failed)" * bool(entry.failed) + " (look)" * (not entry.is_change)
            yield f"    {moment:%H:%M}{marks} $ {entry.command}"
    yield ""
