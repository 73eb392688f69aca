"""The index's results, and look-ups by property (host, date, scope) rather than by text."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Collection
from typing import Any, NamedTuple, Optional

from fleetmem.core.index.text import fold, storable
from fleetmem.core.memory.item import Item

ITEM_COLUMNS = ", ".join(Item._fields)
# Leaves out what an agent has in its own notes on its host, even if another keeps it too.
NOT_KEPT_BY = "id NOT IN (SELECT id FROM items WHERE keeper = ?)"
Filter = tuple[str, list[str]]  # a condition on `notes`, empty if there is none, and its values
Reader = Callable[[str], Optional[str]]  # a note's text by its path, or None if there is none


class Hit(NamedTuple):
    path: str  # of the part that matched best
    title: str
    snippet: str
    score: float  # higher is better; comparable within one search only
    session_id: str | None
    host: str | None
    agent: str | None
    project: str | None  # its id
    date: str | None  # YYYY-MM-DD; for a session, the day it began
    outcome: str | None = None
    resume: str | None = None  # a shell command, for the session's host
    offset: int = 0  # of the snippet in the note's characters, if the search could read the note
    item_id: str | None = None  # where the snippet is a fact or lesson
    verbatim: int = 0  # so many of the snippet's first characters were typed, and are no Markdown


class Session(NamedTuple):
    path: str  # of the first part
    title: str
    agent: str | None
    hosts: list[str]
    session_id: str | None
    kind: str | None
    project: str | None
    started_at: str | None  # in the form of `core.times`
    updated_at: str | None
    last_prompt: str | None
    last_reply: str | None
    outcome: str | None = None


def to_item(row: Any) -> Item:
    item = Item._make(row)
    return item._replace(id_written=bool(item.id_written), asks=bool(item.asks))


def items(
    db: sqlite3.Connection,
    keyword: str | None,
    equal: dict[str, str | None],
    project: str | None,
    session: str | None,
    limit: int | None,
    not_kept_by: str | None = None,
) -> list[Item]:
    conditions = ["(scope != 'project' OR owner IS NOT NULL)", NOT_KEPT_BY]
    values = [not_kept_by and storable(not_kept_by)]
    for column, value in equal.items():
        if value is not None:
            conditions.append(f"{column} = ?")
            values.append(storable(value))
    for scope, owner in (("project", project), ("session", session)):
        if owner is not None:
            conditions.append(f"(scope != '{scope}' OR owner = ?)")
            values.append(storable(owner))
    rows = db.execute(
        f"SELECT terms, {ITEM_COLUMNS} FROM items WHERE {' AND '.join(conditions)}"
        " ORDER BY date DESC, first_line DESC, path",
        values,
    )
    found: list[Item] = []
    for terms, *row in rows:
        if limit is not None and len(found) >= limit:
            break
        item = to_item(row)
        if not keyword or _mentions(item, terms, keyword):
            found.append(item)
    rows.close()
    return found


def lessons_learned_in(db: sqlite3.Connection, project_id: str) -> list[Item]:
    rows = db.execute(
        f"""SELECT {ITEM_COLUMNS} FROM items WHERE kind = 'lesson' AND scope = 'global'
        AND (SELECT project_id FROM notes WHERE notes.path = source_path || '.md') = ?
        ORDER BY date DESC, first_line DESC""",
        (storable(project_id),),
    )
    return list(map(to_item, rows))


def guarded_items(db: sqlite3.Connection) -> list[Item]:
    query = f"SELECT {ITEM_COLUMNS} FROM items WHERE guards != '' ORDER BY path, first_line"
    return list(map(to_item, db.execute(query)))


def _mentions(item: Item, terms: str, keyword: str) -> bool:
    """Each word of the keyword is there, as written or in another form."""
    from fleetmem.core.index.stemmer import stem

    text = fold(f"{item.text} {item.topic or ''}")
    return all(word in text or stem(word) in terms.split() for word in fold(keyword).split())


def sessions(db: sqlite3.Connection, project: str | None, limit: int | None) -> list[Session]:
    ids = [] if project is None else _project_ids(db, project)
    in_project = "" if project is None else f"AND project_id IN ({placeholders(ids)})"
    ending = """(SELECT {0} FROM notes AS parts JOIN endings ON note = parts.id
        WHERE parts.family = notes.family AND {0} IS NOT NULL ORDER BY parts.part DESC)"""
    rows = db.execute(
        f"""SELECT path, title, agent, hosts, session_id, session_kind, project_id, started_at,
            updated_at, {ending.format("last_prompt")}, {ending.format("last_reply")},
            (SELECT outcome FROM work WHERE note = notes.id)
        FROM notes WHERE type = 'session' AND part = 1 {in_project}
        ORDER BY updated_at DESC LIMIT ?""",
        [*ids, -1 if limit is None else max(limit, 0)],
    )
    return [Session._make((*row[:3], names(row[3]), *row[4:])) for row in rows]


def hit(db: sqlite3.Connection, note_id: int, snippet: str, score: float) -> Hit:
    """Only the first part of a session has its outcome and the command that resumes it."""
    path, title, session_id, hosts, *rest = db.execute(
        """SELECT notes.path, notes.title, notes.session_id, notes.hosts, notes.agent,
            notes.project_id, substr(notes.started_at, 1, 10), outcome, resume
        FROM notes LEFT JOIN notes AS first ON first.family = notes.family AND first.part = 1
            LEFT JOIN work ON note = first.id
        WHERE notes.id = ?""",
        (note_id,),
    ).fetchone()
    host = next(iter(names(hosts)), None)
    return Hit(path, title, snippet, round(score, 4), session_id, host, *rest)


def project_folder(db: sqlite3.Connection, project_id: str) -> str | None:
    row = db.execute(
        "SELECT path FROM notes WHERE project_id = ? AND type = 'project' ORDER BY path",
        (storable(project_id),),
    ).fetchone()
    return row[0].rpartition("/")[0] if row else None


def note_filter(
    db: sqlite3.Connection,
    among: Collection[int] | None,
    host: str | None,
    agent: str | None,
    project: str | None,
    since: str | None,
    until: str | None,
    touched: str | None,
    exclude_prefix: str | None,
) -> Filter:
    if since or until:
        from fleetmem.core.index.period import bound

        since, until = since and bound(since), until and bound(until)
    tests = (
        ("instr(lower(hosts), char(10) || lower(?) || char(10))", host),
        # "nas" also finds nas.lan.
        (
            "instr(replace(lower(touched), char(10), '.' || char(10)), ?)",
            touched and _start(touched),
        ),
        ("agent = ? COLLATE NOCASE", agent),
        ("updated_at >= ?", since),
        ("started_at <= ? || '~'", until),  # "~" sorts after any time
        ("instr(lower(path), lower(?)) != 1", exclude_prefix),
    )
    conditions = [condition for condition, value in tests if value]
    values = [storable(value) for _, value in tests if value]
    if among is not None:
        conditions.append(
            f"family IN (SELECT family FROM notes WHERE id IN ({', '.join(map(str, among))}))"
        )
    if project:
        ids = _project_ids(db, project)
        folders = [f"{folder}/" for each in ids if (folder := project_folder(db, each))]
        inside = " OR instr(path, ?) = 1" * len(folders)
        conditions.append(f"(project_id IN ({placeholders(ids)}){inside})")
        values += ids + folders
    return " AND ".join(conditions), values


def _start(machine: str) -> str:
    return f"\n{machine.lower()}."


def _project_ids(db: sqlite3.Connection, project: str) -> list[str]:
    """The projects with this id, or else with this name or folder."""
    project = storable(project)
    if db.execute("SELECT 1 FROM notes WHERE project_id = ?", (project,)).fetchone():
        return [project]
    rows = db.execute(
        """SELECT DISTINCT project_id FROM notes WHERE project_id IS NOT NULL AND (
            project_name = :name COLLATE NOCASE OR type = 'project' AND (
                title = :name COLLATE NOCASE
                OR instr(lower('/' || path), lower('/' || :name || '/index.md'))))""",
        {"name": project.strip("/")},
    )
    return [project_id for (project_id,) in rows]


def names(column: str) -> list[str]:
    """A list of machines or paths is stored with a newline before and after each."""
    return [name for name in column.split("\n") if name]


def placeholders(values: list[Any]) -> str:
    return ", ".join("?" * len(values))
