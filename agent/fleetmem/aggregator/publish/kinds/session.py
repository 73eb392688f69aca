"""A session's note, in as many parts as it needs."""

from collections.abc import Iterator

from fleetmem.aggregator.archive.model import Session
from fleetmem.aggregator.publish import achievements
from fleetmem.aggregator.publish.kinds.tables import document
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.vault import subjects
from fleetmem.aggregator.vault.generated import GeneratedNotes, Note
from fleetmem.aggregator.vault.project_folders import ProjectFolders
from fleetmem.core import digests
from fleetmem.core.notes import escape, session_note
from fleetmem.core.notes.properties import Value
from fleetmem.core.session import shorten


def first_path(aggregator: Aggregator, identity: str) -> str | None:
    session = aggregator.archive.get(identity)
    if session is None or (
        session.made_by and not aggregator.notes.path_of(subjects.session(identity))
    ):
        return None
    topic = escape.file_name_of_title(shorten(session.topic, 60).rstrip("…"))
    name = f"{session.date} {topic} ({digests.of_value(identity)[:6]})".lstrip()
    return f"{aggregator.vault.layout.sessions}/{session.month}/{name}.md"


def render(aggregator: Aggregator, identity: str) -> Iterator[Note]:
    session = aggregator.archive.get(identity)
    assert session
    if session.made_by:
        yield _left_out(session)
        return
    touched = aggregator.logbook.machines_reached(identity)
    bodies = session_note.render_parts(aggregator.archive.events(identity), session.agent)
    part, body = 1, next(bodies, None)
    while body is not None:
        following = next(bodies, None)
        title = escape.inline(session.topic) + (f" (part {part})" if part > 1 else "")
        top = document(
            f"# {title}",
            _links(aggregator, session),
            _part_links(aggregator.notes, session, part, is_last=following is None),
            achievements.callout(aggregator, session, touched) if part == 1 else "",
        )
        yield Note(
            _properties(aggregator.projects, session, touched, part),
            f"{top}\n{body}" if body else top,
        )
        part, body = part + 1, following


def _left_out(session: Session) -> Note:
    """Only for a note from before we knew. It stays, for the user's links and remarks."""
    why = "A program made it" if session.made_by == "program" else "It is another session's copy"
    body = document("# Left out", f"{why}, so this session is in no search, listing or lesson.")
    # Every release's index passes over a table.
    return Note({"title": "Left out", "fleetmem_type": "table"}, body)


def _properties(
    projects: ProjectFolders, session: Session, touched: list[str], part: int
) -> dict[str, Value]:
    """What changes with each message is only in the first part, so the others stay as they are."""
    is_first = part == 1
    return {
        "title": session.topic,
        "session_outcome": achievements.outcome(session) if is_first else None,
        "agent": session.agent,
        "hosts": list(session.hosts),
        "project_name": session.project and projects.name_of(session.project),
        "started_at": session.started_at and session.started_at.removesuffix("Z"),
        "updated_at": (is_first and session.updated_at and session.updated_at.removesuffix("Z"))
        or None,
        "steps": session.steps if is_first else None,
        "model": session.model if is_first else None,
        "branch": session.branch if is_first else None,
        "cwd": session.cwd if is_first else None,
        "session_resume": achievements.resume_command(session) if is_first else None,
        "touched": touched or None,
        "part": None if is_first else part,
        "session_id": session.id,
        "session_kind": session.kind,
        "session_note": digests.of_value(session.identity)[:16],
        "project_id": session.project,
        "fleetmem_type": "session",
    }


def _links(aggregator: Aggregator, session: Session) -> str:
    notes, hosts = aggregator.notes, aggregator.hosts
    host_links = (notes.link(subjects.host(hosts.named(name)), name) for name in session.hosts)
    links = [f"Host: {', '.join(host_links)}"]
    if session.project:
        name = aggregator.projects.name_of(session.project)
        links.append(f"Project: {notes.link(subjects.project(session.project), name)}")
    if parent := session.parent and aggregator.archive.get(session.parent):
        link = notes.link(subjects.session(parent.identity), shorten(parent.topic, 70))
        links.append(f"{'Subagent of' if session.kind == 'subagent' else 'Forked from'}: {link}")
    return " · ".join(links)


def _part_links(notes: GeneratedNotes, session: Session, part: int, is_last: bool) -> str:
    subject = subjects.session(session.identity)
    neighbours = {"Previous part": part - 1, "Next part": 0 if is_last else part + 1}
    return " · ".join(
        escape.link(notes.path_of_part(subject, number), label)
        for label, number in neighbours.items()
        if number
    )
