"""Where a project stands: objective, tasks, the last wrap-up, the last session, who is active."""

from __future__ import annotations

from fleetmem.core import times
from fleetmem.core.durations import ago
from fleetmem.core.index import NoteIndex, Session
from fleetmem.core.memory import journal, tasks
from fleetmem.core.session import shorten
from fleetmem.host.recall.packet import Asker, Entry, Reader

ACTIVE_SECONDS = 15 * 60
_SESSIONS_READ = 50
_RECENT_WORK = 4
_PASSAGE_CHARS = 900  # of an objective or a wrap-up: without its start, a packet misses the point
_DESCRIPTION_CHARS = 200


def plan(read: Reader, folder: str) -> list[Entry]:
    path = f"{folder}/tasks.md"
    text = read(path) or ""
    entries = []
    if objective := tasks.objective(text):
        said = _opening(objective, path)
        entries.append(Entry("Objective", said, "this project's objective", path=path))
    still_open = [task for task in tasks.parse(text) if task.is_open]
    for task in sorted(still_open, key=lambda task: task.status != "doing"):
        entries.append(task_entry("Open tasks", task, "open in this project")._replace(path=path))
    return entries


def task_entry(section: str, task: tasks.Task, reason: str) -> Entry:
    text = ": ".join(filter(None, [task.title, shorten(task.description, _DESCRIPTION_CHARS)]))
    details = [task.id, task.status, task.assignee, task.goal and f"goal: {task.goal}"]
    return Entry(section, text, reason, ", ".join(filter(None, details)))


def wrap_up(read: Reader, folder: str) -> list[Entry]:
    path = f"{folder}/journal.md"
    reason = "the newest entry of this project's journal"
    entries = []
    for last in journal.parse(read(path) or "")[:1]:
        source = ", ".join(filter(None, [last.by, last.at]))
        if last.text:
            said = _opening(last.text, path)
            entries.append(Entry("Last wrap-up", said, reason, source, path=path))
        entries += [Entry("Last wrap-up", f"Next: {s}", reason, path=path) for s in last.next_steps]
    return entries


def sessions(index: NoteIndex, asker: Asker, now: float) -> list[Entry]:
    others = [
        session
        for session in index.sessions(project=asker.project, limit=_SESSIONS_READ)
        # The index also finds projects by name, and another project may have the same name.
        if session.project == asker.project
        and session.kind != "subagent"
        and (asker.session is None or session.session_id != asker.session)
    ]
    # One that is dated in the future came from a wrong clock, and must not stay the latest.
    soon = times.from_seconds(now + ACTIVE_SECONDS)
    others.sort(key=lambda session: (times.normalize(session.updated_at) or "") > soon)
    active: dict[str, Entry] = {}
    for session in others:
        at = times.normalize(session.updated_at)
        if at and abs(now - times.to_seconds(at)) < ACTIVE_SECONDS:
            active.setdefault(_who(session), _active(session, ago(now - times.to_seconds(at))))
    with_outcome = [session for session in others[1:] if session.outcome][:_RECENT_WORK]
    latest = [_left_off(session, now) for session in others[:1]]
    return [*latest, *active.values(), *map(_achieved, with_outcome)]


def _opening(text: str, path: str) -> str:
    said = shorten(text, _PASSAGE_CHARS)
    return said if said == " ".join(text.split()) else f"{said} [the rest is in {path}]"


def _left_off(session: Session, now: float) -> Entry:
    parts = [f'"{session.title}"', *filter(None, [session.outcome])]
    if session.last_prompt and session.last_prompt != session.title:
        parts.append(f"Last request: {session.last_prompt}")
    if session.last_reply:
        parts.append(f"Last reply: {session.last_reply}")
    at = times.normalize(session.updated_at)
    return Entry(
        "Where this project was left off",
        " | ".join(parts),
        "the latest session in this project, on any host",
        ", ".join(
            filter(None, [_who(session), at and ago(now - times.to_seconds(at)), session.path])
        ),
        path=session.path,
        subject=session.session_id or session.path,
    )


def _achieved(session: Session) -> Entry:
    source = ", ".join(filter(None, [(session.updated_at or "")[:10], session.path]))
    reason = "a recent outcome in this project"
    return Entry("Recent work", session.outcome or "", reason, source, path=session.path)


def _active(session: Session, when: str) -> Entry:
    return Entry(
        "Also active in this project",
        f'{_who(session)}, {when}: "{session.title}"',
        f"worked in this project in the last {ACTIVE_SECONDS // 60} minutes",
        path=session.path,
        subject=f"active {_who(session)}",
    )


def _who(session: Session) -> str:
    return f"{session.agent or 'an agent'} on {', '.join(session.hosts) or 'an unknown host'}"
