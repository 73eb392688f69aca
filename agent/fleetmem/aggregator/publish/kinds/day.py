"""A day in the lab, for a daily note to embed: what was changed, worked on, learned and broken."""

from collections.abc import Iterator
from datetime import date, timedelta
from itertools import groupby

from fleetmem.aggregator.health.model import AGGREGATOR_NAME
from fleetmem.aggregator.publish import logbook_entries
from fleetmem.aggregator.publish.kinds import tables
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.vault import subjects
from fleetmem.aggregator.vault.generated import Note
from fleetmem.core.memory import note_paths
from fleetmem.core.notes import escape
from fleetmem.core.probe_result import DOWN, FAIL
from fleetmem.core.session import shorten

_MOST_LISTED = 100
_DETAIL_CHARS = 200
_WORKED_ON = """WHERE kind != 'subagent' AND identity IN
    (SELECT session FROM session_days WHERE day = ?) ORDER BY started_at, identity"""
_LEARNED = """SELECT path, id, summary FROM seen_items
    WHERE day = ? AND id_written AND summary IS NOT NULL ORDER BY path, line"""


def first_path(aggregator: Aggregator, day: str) -> str | None:
    """Its name is not a daily note's. An empty one stays while the agent log links to it."""
    if not (_has_news(aggregator, day) or _is_linked(aggregator, day)):
        return None
    return f"{aggregator.vault.layout.logbook}/{day[:7]}/Lab {day}.md"


def render(aggregator: Aggregator, day: str) -> Iterator[Note]:
    sections = {
        "What broke": _bullets(_broken(aggregator, day)),
        "What was changed": "\n\n".join(_changed(aggregator, day)),
        "What was worked on": _bullets(_worked_on(aggregator, day)),
        "What was learned": _bullets(_learned(aggregator, day)),
    }
    told = [f"## {heading}\n\n{text}" for heading, text in sections.items() if text]
    yield Note({"fleetmem_type": "table"}, tables.document(f"# The lab on {day}", *told))


def _has_news(aggregator: Aggregator, day: str) -> bool:
    was_worked = aggregator.store.value("SELECT 1 FROM session_days WHERE day = ? LIMIT 1", day)
    return bool(was_worked or _learned(aggregator, day) or _broken(aggregator, day))


def _is_linked(aggregator: Aggregator, day: str) -> bool:
    if not aggregator.notes.path_of(subjects.day(day)):
        return False
    return f"Lab {day}" in (aggregator.catalog.read(note_paths.LOG) or "")


def _changed(aggregator: Aggregator, day: str) -> Iterator[str]:
    rows = aggregator.logbook.rows("day = ? AND is_change ORDER BY machine", day)
    for machine, of_machine in groupby(rows, lambda row: row.machine):
        name = aggregator.logbook.name_of(machine)
        yield f"### {aggregator.notes.link(subjects.machine(machine), name)}"
        for _, visit in logbook_entries.visits(aggregator, list(of_machine)):
            yield from logbook_entries.excerpt(aggregator, visit, level=4)


def _worked_on(aggregator: Aggregator, day: str) -> list[str]:
    lines = []
    for session in aggregator.archive.listed(_WORKED_ON, day):
        told = ": ".join(filter(None, [shorten(session.topic, 100), shorten(session.gist)]))
        who = f"{session.agent} on {', '.join(session.hosts)}"
        link = aggregator.notes.link(subjects.session(session.identity), who)
        lines.append(f"{escape.inline(told)} ({link})")
    return lines


def _learned(aggregator: Aggregator, day: str) -> list[str]:
    return [
        f"{escape.inline(summary)} ({escape.link(f'{path[:-3]}#^{item_id}', path[:-3])})"
        for path, item_id, summary in aggregator.store.rows(_LEARNED, day)
    ]


def _broken(aggregator: Aggregator, day: str) -> list[str]:
    """A probe that fails again and again is told of once. A new host's first sync is no fault."""
    book, found = aggregator.logbook, dict[tuple[str, str], str]()
    for at, host, probe, detail, mended_at in aggregator.store.rows(
        """SELECT at, coalesce(name, ?), probe, detail, (SELECT min(at) FROM transitions AS later
               WHERE later.id > broke.id AND later.host = broke.host AND later.probe = broke.probe)
           FROM transitions AS broke LEFT JOIN hosts ON hosts.id = host
           WHERE probe IS NOT NULL AND (before IS NOT NULL OR probe != 'sync') AND after IN (?, ?)
           AND at BETWEEN ? AND ? ORDER BY broke.id""",
        *(AGGREGATOR_NAME, FAIL, DOWN, *_days_around(day)),
    ):
        if book.day_of(at) == day:
            is_mended = mended_at and book.day_of(mended_at) == day
            until = f" until {book.local(mended_at):%H:%M}" if is_mended else ""
            said = escape.inline(f"{host}, {probe}: {shorten(detail, _DETAIL_CHARS)}".rstrip(": "))
            found.setdefault((host, probe), f"**{book.local(at):%H:%M}{until}** {said}")
    return list(found.values())


def _days_around(day: str) -> tuple[str, str]:
    """In UTC, whatever the zone. An item's day is as it was typed."""
    try:
        middle = date.fromisoformat(day)
        return str(middle - timedelta(days=1)), str(middle + timedelta(days=2))
    except (ValueError, OverflowError):
        return day, day


def _bullets(lines: list[str]) -> str:
    rest = [f"And {len(lines) - _MOST_LISTED:,} more."] * (len(lines) > _MOST_LISTED)
    return "\n".join(f"- {line}" for line in [*lines[:_MOST_LISTED], *rest])
