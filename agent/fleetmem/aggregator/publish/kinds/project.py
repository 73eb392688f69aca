"""A project's index.md."""

from collections.abc import Iterator

from fleetmem.aggregator.memory import moved_projects
from fleetmem.aggregator.publish import project_habits, project_index
from fleetmem.aggregator.publish.kinds import tables
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.sessions.delete import is_forgotten_project
from fleetmem.aggregator.store import Store
from fleetmem.aggregator.vault import subjects
from fleetmem.aggregator.vault.generated import Note
from fleetmem.aggregator.vault.project_folders import INDEX
from fleetmem.core.notes import escape, project_note
from fleetmem.core.plurals import counted

_RECENT_SESSIONS = 30


def first_path(aggregator: Aggregator, project: str) -> str | None:
    """A project lasts while it has a session, or a note besides this one."""
    moved_projects.follow(aggregator, project)
    folder = aggregator.projects.folder_of(project)
    has_notes = folder and set(aggregator.vault.names_in(folder)) - {INDEX}
    # Until the look that finds them gone, its notes still need the folder to be recovered by.
    had_notes = folder and aggregator.store.value(
        "SELECT 1 FROM seen_notes WHERE instr(path, ?1) = 1 AND path != ?1 || ?2",
        f"{folder}/",
        INDEX,
    )
    is_alive = _count(aggregator.store, project) or has_notes or had_notes
    if is_forgotten_project(aggregator.ledger, project) or not is_alive:
        return None
    return f"{aggregator.projects.assign(project)}/{INDEX}"


def render(aggregator: Aggregator, project: str) -> Iterator[Note]:
    name = aggregator.projects.name_of(project)
    recent = aggregator.archive.listed(
        "WHERE project = ? AND kind != 'subagent' ORDER BY updated_at DESC, identity LIMIT ?",
        project,
        _RECENT_SESSIONS,
    )
    habits = {
        heading: f"## {heading}\n\n" + "\n".join(lines) if lines else ""
        for heading, lines in project_habits.sections(aggregator, project).items()
    }
    about, *memory = project_index.paragraphs(aggregator, aggregator.projects.assign(project))
    body = tables.document(
        f"# {escape.inline(name)}",
        f"{counted(_count(aggregator.store, project), 'session')}. "
        + aggregator.notes.link(subjects.HISTORY, "Session history"),
        _checkouts(aggregator, project),
        about,
        habits[project_note.ROUTINES],
        habits[project_note.NEW_RULES],
        *memory,
        habits[project_note.FILES],
        f"## Recent sessions\n\n{tables.of_sessions(aggregator.notes, recent)}" if recent else "",
    )
    yield Note({"title": name, "project_id": project, "fleetmem_type": "project"}, body)


def _count(store: Store, project: str) -> int:
    return int(store.value("SELECT count(*) FROM listed WHERE project = ?", project))


def _checkouts(aggregator: Aggregator, project: str) -> str:
    """On each host, the outermost folder that it was worked in."""
    rows = aggregator.store.rows(
        """SELECT host, min(json_extract(header, '$.cwd')) AS cwd
           FROM listed JOIN copies USING (identity) JOIN hosts ON host = hosts.id
           WHERE project = ? GROUP BY host ORDER BY name""",
        project,
    )
    lines = []
    for host_id, cwd in rows:
        host = aggregator.hosts.by_id(host_id)
        link = aggregator.notes.link(subjects.host(host), host.name)
        lines.append(f"- On {link}" + (f" in {escape.code_span(cwd)}" if cwd else ""))
    return "\n".join(lines)
