"""A host's note: its agents, its projects, its recent sessions, and what others did to it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.vault import subjects
from fleetmem.aggregator.vault.generated import Note
from fleetmem.aggregator.vault.kinds import tables
from fleetmem.core.notes import escape
from fleetmem.core.session import shorten

if TYPE_CHECKING:
    from fleetmem.aggregator.service import Aggregator

_RECENT_SESSIONS = 30
_RECENT_COMMANDS = 100


def first_path(aggregator: Aggregator, origin: str) -> str | None:
    return f"{aggregator.vault.layout.hosts}/{escape.file_name(_host(aggregator, origin).name)}.md"


def render(aggregator: Aggregator, origin: str) -> Iterator[Note]:
    host = _host(aggregator, origin)
    agents = [(escape.cell(name), *rest) for name, *rest in _grouped(aggregator, host, "agent")]
    projects = [
        (
            aggregator.notes.link(subjects.project(key), aggregator.projects.name_of(key), True),
            *rest,
        )
        for key, *rest in _grouped(aggregator, host, "project")
    ]
    recent = aggregator.archive.latest_on(host, _RECENT_SESSIONS)
    sections = {
        "Agents": agents and tables.table(("Agent", "Sessions", "Last active"), agents),
        "Projects": projects and tables.table(("Project", "Sessions", "Last active"), projects),
        "Recent sessions": recent and tables.of_sessions(aggregator, recent),
        "Done to this machine over SSH": _commands(aggregator, host),
    }
    count = tables.counted(aggregator.archive.count_on(host), "session")
    body = tables.document(
        f"# {escape.inline(host.name)}",
        f"{count}{'' if host.key else '; not enrolled'}. "
        + aggregator.notes.link(subjects.HISTORY, "Session history"),
        *(f"## {heading}\n\n{table}" for heading, table in sections.items() if table),
    )
    yield Note({"host": host.name, "fleetmem_type": "host"}, body)


def _host(aggregator: Aggregator, origin: str) -> Host:
    return next(host for host in aggregator.hosts.all() if host.origin == origin)


def _grouped(aggregator: Aggregator, host: Host, column: str) -> list[tuple[str, int, str]]:
    rows = aggregator.store.rows(
        f"""SELECT sessions.{column}, count(*), coalesce(substr(max(updated_at), 1, 10), '')
            FROM copies JOIN sessions USING (identity)
            WHERE host = ? AND sessions.{column} IS NOT NULL
            GROUP BY 1 ORDER BY 3 DESC, 1 LIMIT ?""",
        *(host.id, tables.MAX_ROWS),
    )
    return list(map(tuple, rows))


def _commands(aggregator: Aggregator, host: Host) -> str:
    rows = [
        (
            (event.get("at") or "")[:16].replace("T", " "),
            escape.cell(shorten(event.get("text") or "", 200)),
            "failed" if event.get("failed") else "",
            escape.cell(f"{', '.join(session.hosts)}, {session.agent}"),
            tables.session_link(aggregator, session),
        )
        for identity, event in aggregator.archive.touches_of(host, _RECENT_COMMANDS)
        if (session := aggregator.archive.get(identity))
    ]
    return tables.table(("When", "Command", "Result", "From", "Session"), rows) if rows else ""
