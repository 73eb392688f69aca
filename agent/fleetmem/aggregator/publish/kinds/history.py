"""Meta/session-history.md: the totals, the latest month, and the way to everything else."""

from collections.abc import Iterator

from fleetmem.aggregator.archive.archive import Archive
from fleetmem.aggregator.archive.model import UNDATED
from fleetmem.aggregator.publish import base_file
from fleetmem.aggregator.publish.kinds import tables
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.vault import subjects
from fleetmem.aggregator.vault.generated import GeneratedNotes, Note
from fleetmem.core import vault_paths
from fleetmem.core.notes import escape
from fleetmem.core.plurals import counted

_KEPT_BY_THE_USER = f"{vault_paths.META}/antigravity-session-history.md"


def first_path(aggregator: Aggregator, key: str) -> str | None:
    return vault_paths.HISTORY


def render(aggregator: Aggregator, key: str) -> Iterator[Note]:
    months = aggregator.store.rows(
        """SELECT month, count(*) AS sessions, sum(steps) AS steps FROM listed
           GROUP BY month ORDER BY month = ?, month DESC""",
        UNDATED,
    )
    sessions, steps = (sum(month[column] for month in months) for column in ("sessions", "steps"))
    paragraphs = [
        "# Session history",
        f"{counted(sessions, 'session')} and {counted(steps, 'step')}. Dates are in UTC.",
        _ways_in(aggregator),
    ]
    if months:
        rows = [
            (aggregator.notes.link(subjects.month(name), name, in_table=True), count, total)
            for name, count, total in months
        ]
        paragraphs += _latest(
            aggregator.archive, aggregator.notes, months[0]["month"], months[0]["sessions"]
        )
        paragraphs += ["## All months", tables.table(("Month", "Sessions", "Steps"), rows)]
    properties = {"total-sessions": sessions, "total-steps": steps}
    yield Note({**properties, "fleetmem_type": "table"}, tables.document(*paragraphs))


def _ways_in(aggregator: Aggregator) -> str:
    notes, projects = aggregator.notes, aggregator.projects
    others = {
        base_file.path(aggregator.vault): "all sessions, to sort and filter",
        _KEPT_BY_THE_USER: "earlier Antigravity history",
    }
    groups = {
        "Hosts": [notes.link(subjects.host(host), host.name) for host in aggregator.hosts.all()],
        "Other machines": [
            notes.link(subjects.machine(machine), machine)
            for machine in aggregator.store.column(
                "SELECT DISTINCT machine FROM logbook ORDER BY 1"
            )
            if not aggregator.logbook.host_of(machine)
        ],
        "Projects": [
            notes.link(subjects.project(project), projects.name_of(project))
            for project in projects.folders()
        ],
        "Browse": [
            escape.link(path, label)
            for path, label in others.items()
            if aggregator.vault.exists(path)
        ],
    }
    return "\n".join(f"- {name}: {' · '.join(links)}" for name, links in groups.items() if links)


def _latest(archive: Archive, notes: GeneratedNotes, month: str, count: int) -> list[str]:
    newest = archive.listed(
        "WHERE month = ? ORDER BY started_at DESC, identity DESC LIMIT ?", month, tables.MAX_ROWS
    )
    whole = notes.link(subjects.month(month), "The month's own table")
    rest = f"These are the newest {len(newest)} of {count:,}. {whole} has them all."
    return [f"## {month}", tables.of_sessions(notes, newest), rest * (count > len(newest))]
