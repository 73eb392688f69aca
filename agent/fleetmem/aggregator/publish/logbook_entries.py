"""The logbook's rows as they stand in notes: all of them, or an excerpt that says what it omits."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import groupby

from fleetmem.aggregator.logbook.book import Row
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.vault import subjects
from fleetmem.core.notes import logbook_note
from fleetmem.core.notes.logbook_note import Entry
from fleetmem.core.plurals import counted
from fleetmem.core.session import shorten

_MOST_OF_A_SESSION = 12  # so that a busy session pushes no other out of an excerpt
_MOST_CHARS_OF_A_SESSION = 6000
_TITLE_CHARS = 70


def entries(aggregator: Aggregator, rows: Iterable[Row]) -> Iterator[tuple[datetime, Entry]]:
    """Each with its time in the user's zone."""
    book = aggregator.logbook
    for identity, run in groupby(rows, lambda row: row.session):
        session = aggregator.archive.get(identity)
        assert session
        path = aggregator.notes.path_of(subjects.session(identity))
        who, title = (
            (session.hosts[0], session.agent, session.id),
            shorten(session.topic, _TITLE_CHARS),
        )
        for row in run:
            failed = None if row.failed is None else bool(row.failed)
            what = (book.name_of(row.machine), row.at, row.command, failed)
            yield (
                book.local(row.at),
                Entry(*what, *who, bool(row.is_change), row.asked, title, path),
            )


def visits(aggregator: Aggregator, rows: list[Row]) -> list[tuple[str, list[Row]]]:
    """Each session's rows of one day, with that day's heading. The earliest first."""
    found: dict[tuple[str, str], list[Row]] = {}
    for row in sorted(rows, key=lambda row: (row.at, row.session, row.number)):
        heading = logbook_note.day_heading(aggregator.logbook.local(row.at))
        found.setdefault((heading, row.session), []).append(row)
    return [(heading, visit) for (heading, _), visit in found.items()]


def excerpt(aggregator: Aggregator, visit: list[Row], level: int) -> list[str]:
    """The paragraphs for the last of a visit's rows."""
    shown = visit[-_MOST_OF_A_SESSION:]
    while len(shown) > 1 and sum(len(row.command) for row in shown) > _MOST_CHARS_OF_A_SESSION:
        del shown[0]
    paragraphs = logbook_note.session(list(entries(aggregator, shown)), level)
    if earlier := len(visit) - len(shown):
        whole = month_link(aggregator, visit[0].machine, visit[0].day[:7])
        paragraphs.insert(2, f"{counted(earlier, 'earlier change')} of this session: {whole}")
    return paragraphs


def month_link(aggregator: Aggregator, machine: str, month: str) -> str:
    label = f"{aggregator.logbook.name_of(machine)} {month}"
    return aggregator.notes.link(subjects.logbook(machine, month), label)
