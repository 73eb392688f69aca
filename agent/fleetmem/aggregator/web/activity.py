"""What the archive holds: totals, the latest sessions, and sessions per day."""

from collections import Counter
from datetime import date, timedelta
from typing import NamedTuple

from fleetmem.aggregator.archive.model import Session
from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import Store
from fleetmem.aggregator.vault import subjects
from fleetmem.aggregator.vault.generated import GeneratedNotes
from fleetmem.aggregator.vault.project_folders import ProjectFolders
from fleetmem.core import times

DAYS = 30
_MOST_SERIES = 6  # as many as the style sheet has colours


class Totals(NamedTuple):
    sessions: int
    steps: int
    projects: int
    agents: int


class Listed(NamedTuple):
    session: Session
    path: str | None  # None until its note is written
    project: str | None  # its name


class Day(NamedTuple):
    date: date
    counts: list[int]  # in the order of the chart's series


class Chart(NamedTuple):
    series: list[str]
    days: list[Day]

    @property
    def total(self) -> int:
        return sum(sum(day.counts) for day in self.days)

    @property
    def top(self) -> int:
        """Even, so that the middle line is a whole number."""
        highest = max(1, *(sum(day.counts) for day in self.days))
        return highest + highest % 2


def totals(store: Store) -> Totals:
    query = """SELECT count(*), coalesce(sum(steps), 0), count(DISTINCT nullif(project, '')),
               count(DISTINCT agent) FROM listed"""
    return Totals(*store.rows(query)[0])


def project_names(projects: ProjectFolders) -> dict[str, str]:
    """By id, in the order of the names."""
    folders = projects.folders().items()
    return {project: folder.rpartition("/")[2] for project, folder in folders}


def latest(aggregator: Aggregator, limit: int, skip: int = 0) -> list[Listed]:
    clauses = "WHERE kind != 'subagent' ORDER BY updated_at DESC, identity LIMIT ? OFFSET ?"
    return listed(
        aggregator.notes, aggregator.projects, aggregator.archive.listed(clauses, limit, skip)
    )


def listed(
    notes: GeneratedNotes, projects: ProjectFolders, sessions: list[Session]
) -> list[Listed]:
    return [
        Listed(
            session,
            notes.path_of(subjects.session(session.identity)),
            session.project and projects.name_of(session.project),
        )
        for session in sessions
    ]


def per_day(aggregator: Aggregator, host: Host | None = None) -> Chart:
    """By the day on which each began: a series a host, or for one host a series an agent."""
    day_of, hosts = aggregator.logbook.day_of, aggregator.hosts
    today = date.fromisoformat(day_of(times.now()))
    dates = [today - timedelta(days=back) for back in reversed(range(DAYS))]
    rows = aggregator.store.rows(
        """SELECT coalesce(started_at, updated_at) AS began, listed.agent, min(host)
           FROM listed JOIN copies USING (identity)
           WHERE month >= substr(?1, 1, 7) AND began >= ?1 AND coalesce(host = ?2, 1)
           GROUP BY identity""",
        *(str(dates[0] - timedelta(days=1)), host and host.id),
    )
    every = ((day_of(at), agent if host else hosts.by_id(on).name) for at, agent, on in rows)
    begun = [(day, name) for day, name in every if str(dates[0]) <= day <= str(today)]
    ranked = [name for name, _ in Counter(name for _, name in begun).most_common()]
    series = sorted(ranked)
    if len(ranked) > _MOST_SERIES:
        series = [*sorted(ranked[: _MOST_SERIES - 1]), "others"]
    counts = Counter((day, name if name in series else "others") for day, name in begun)
    return Chart(series, [Day(day, [counts[str(day), name] for name in series]) for day in dates])
