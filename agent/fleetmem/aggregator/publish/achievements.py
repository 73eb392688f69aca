"""The callout that opens a session's note: what it achieved, and how to go on with it."""

import shlex

from fleetmem.aggregator.archive import work
from fleetmem.aggregator.archive.model import Session
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.vault import subjects
from fleetmem.core.agents import AGENTS
from fleetmem.core.notes import escape
from fleetmem.core.session import shorten

_MOST_LISTED = 12
_RESUME = {agent.name: agent.resume for agent in AGENTS}


def outcome(session: Session) -> str | None:
    return session.outcome or session.recap_outcome


def resume_command(session: Session) -> str | None:
    """To be run on its host. Agents look for a session by the folder that it began in."""
    if session.kind == "subagent" or not _RESUME.get(session.agent):
        return None
    command = f"{_RESUME[session.agent]} {shlex.quote(session.id)}"
    return f"cd {shlex.quote(session.cwd)} && {command}" if session.cwd else command


def callout(aggregator: Aggregator, session: Session, machines: list[str]) -> str:
    done, resume = aggregator.archive.work_of(session.identity), resume_command(session)
    files = sorted(done.files, key=lambda path: -done.files[path])
    entries = [
        *_listed("Pull requests", list(map(_pull, done.pulls))),
        *_listed("Commits", list(map(_commit, done.commits))),
        *_in_one_line("Files changed", list(map(escape.code_span, files))),
        *_in_one_line("Machines reached", [_machine(aggregator, name) for name in machines]),
        *_listed("Subagents", _subagents(aggregator, session)),
    ]
    if resume:
        hosts = escape.inline(" or ".join(session.hosts))
        entries.append(f"- Resume on {hosts}: {escape.code_span(resume)}")
    told = [escape.inline(text) for text in (session.recap_outcome, session.summary) if text]
    if not (told or entries):
        return ""
    title = escape.inline(session.outcome or ("Summary" if told else "This session"))
    return "\n".join(f"> {line}" for line in (f"[!abstract] {title}", *told, *entries))


def _pull(pull: work.Result) -> str:
    return " ".join(filter(None, [escape.inline(pull.text), escape.inline(pull.name)]))


def _commit(commit: work.Result) -> str:
    return f"{commit.name and escape.code_span(commit.name)} {escape.inline(commit.text)}".strip()


def _machine(aggregator: Aggregator, name: str) -> str:
    return aggregator.notes.link(
        subjects.machine(aggregator.logbook.machine_of(name.lower())), name
    )


def _subagents(aggregator: Aggregator, session: Session) -> list[str]:
    clauses = "WHERE parent = ? AND kind = 'subagent' ORDER BY started_at, identity"
    return [
        aggregator.notes.link(subjects.session(child.identity), shorten(child.topic, 70))
        + (f": {escape.inline(shorten(child.gist))}" if outcome(child) else "")
        for child in aggregator.archive.listed(clauses, session.identity)
    ]


def _listed(label: str, entries: list[str]) -> list[str]:
    if len(entries) < 2:
        return [f"- {label.removesuffix('s')}: {entry}" for entry in entries]
    return [f"- {label}:", *(f"  - {entry}" for entry in entries)]


def _in_one_line(label: str, entries: list[str]) -> list[str]:
    rest = len(entries) - _MOST_LISTED
    shown = ", ".join(entries[:_MOST_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")
    return [f"- {label}: {shown}"] if entries else []
