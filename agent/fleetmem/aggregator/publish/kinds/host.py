"""A machine's note: what was changed on it, and a host's agents, projects and recent sessions."""

from collections.abc import Iterator
from itertools import groupby

from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.publish import logbook_entries
from fleetmem.aggregator.publish.kinds import tables
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import Store
from fleetmem.aggregator.vault import subjects
from fleetmem.aggregator.vault.generated import Note
from fleetmem.core.notes import escape
from fleetmem.core.plurals import counted

_RECENT_SESSIONS = 30
_RECENT_DAYS, _RECENT_VISITS = 14, 25  # of those with a change
_OF_LAST_DAYS = """machine = ?1 AND is_change AND day IN
    (SELECT DISTINCT day FROM logbook WHERE machine = ?1 AND is_change ORDER BY 1 DESC LIMIT ?2)"""


def first_path(aggregator: Aggregator, machine: str) -> str | None:
    book = aggregator.logbook
    if not (book.host_of(machine) or book.rows("machine = ? LIMIT 1", machine)):
        return None
    return f"{aggregator.vault.layout.hosts}/{escape.file_name(book.name_of(machine))}.md"


def render(aggregator: Aggregator, machine: str) -> Iterator[Note]:
    host, name = aggregator.logbook.host_of(machine), aggregator.logbook.name_of(machine)
    sections = {
        "Logbook": _changes(aggregator, machine),
        **(_work(aggregator, host) if host else {}),
    }
    count = counted(aggregator.archive.count_on(host) if host else 0, "session")
    body = tables.document(
        f"# {escape.inline(name)}",
        f"{count}{'' if host and host.key else '; not enrolled'}. "
        + aggregator.notes.link(subjects.HISTORY, "Session history"),
        *(f"## {heading}\n\n{text}" for heading, text in sections.items() if text),
    )
    yield Note({"host": name, "fleetmem_type": "host"}, body)


def _work(aggregator: Aggregator, host: Host) -> dict[str, str]:
    agents = [
        (escape.cell(name), *rest) for name, *rest in _grouped(aggregator.store, host, "agent")
    ]
    projects = [
        (
            aggregator.notes.link(subjects.project(key), aggregator.projects.name_of(key), True),
            *rest,
        )
        for key, *rest in _grouped(aggregator.store, host, "project")
    ]
    recent = aggregator.archive.latest_on(host, _RECENT_SESSIONS)
    return {
        "Agents": tables.table(("Agent", "Sessions", "Last active"), agents) * bool(agents),
        "Projects": tables.table(("Project", "Sessions", "Last active"), projects) * bool(projects),
        "Recent sessions": tables.of_sessions(aggregator.notes, recent) * bool(recent),
    }


def _grouped(store: Store, host: Host, column: str) -> list[tuple[str, int, str]]:
    rows = store.rows(
        f"""SELECT listed.{column}, count(*), coalesce(substr(max(updated_at), 1, 10), '')
            FROM copies JOIN listed USING (identity)
            WHERE host = ? AND listed.{column} IS NOT NULL
            GROUP BY 1 ORDER BY 3 DESC, 1 LIMIT ?""",
        *(host.id, tables.MAX_ROWS),
    )
    return list(map(tuple, rows))


def _changes(aggregator: Aggregator, machine: str) -> str:
    """The latest visits, and then the way to every month."""
    months = aggregator.logbook.months_of(machine)
    rows = aggregator.logbook.rows(_OF_LAST_DAYS, machine, _RECENT_DAYS)
    visits = logbook_entries.visits(aggregator, rows)[: -_RECENT_VISITS - 1 : -1]
    paragraphs = []
    for heading, of_day in groupby(visits, lambda visit: visit[0]):
        paragraphs.append(f"### {heading}")
        for _, visit in of_day:
            paragraphs += logbook_entries.excerpt(aggregator, visit, level=4)
    listed = (
        f"- {counted(changes, 'change')} and {counted(looks, 'look')} "
        f"({logbook_entries.month_link(aggregator, machine, month)})"
        for month, changes, looks in months
    )
    return "\n\n".join(
        [*paragraphs, "### All changes and looks", "\n".join(listed)] if months else []
    )
