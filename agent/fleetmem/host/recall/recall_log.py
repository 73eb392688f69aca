"""Records what each session was given. It holds ids and checksums, never text."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from typing import Any, NamedTuple

from fleetmem.core import files
from fleetmem.core.home import host_path
from fleetmem.host.database import CacheDatabase

KEPT_DAYS = 180
_ROWS_PER_SYNC = 2000
_BUSY_MILLISECONDS = 400

TOOL = "tool"  # the moment of what an MCP tool gave; the others are the hooks'

# Where a session stands with its start packet. Before any of these, it has not had one.
STARTED = "started"
OWED = "owed"  # it lost the packet in a compaction
BEHIND = "behind"  # it had one from an old replica, so the next sync may bring more


class Standing(NamedTuple):
    start: str | None = None
    since: str = ""
    keys: frozenset[str] = frozenset()


class RecallRecord(NamedTuple):
    host: str | None
    agent: str
    session_id: str
    at: str
    moment: str


class RecallLog(CacheDatabase):
    SCHEMA = """
        CREATE TABLE sessions (
            agent TEXT, session TEXT, start TEXT, since TEXT, PRIMARY KEY (agent, session)
        ) WITHOUT ROWID;
        CREATE TABLE turns (
            agent TEXT, session TEXT, project TEXT, since TEXT, PRIMARY KEY (agent, session)
        ) WITHOUT ROWID;
        CREATE TABLE projects (folder INTEGER PRIMARY KEY, stamp TEXT, project TEXT);
        CREATE TABLE given (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            key TEXT, agent TEXT, session TEXT, at TEXT, moment TEXT,
            in_context INTEGER  -- 0 once a compaction has taken it from the agent
        );
        CREATE INDEX given_by_session ON given (session);
    """
    VERSION = 2

    def __init__(self) -> None:
        super().__init__(path())

    def start_afresh(self) -> None:
        """Hooks run side by side, and none may discard the file that another has just made."""
        with files.Lock(host_path("given.lock")):
            self.db.close()
            self.db = sqlite3.connect(self.path)
            with suppress(sqlite3.DatabaseError):
                if self._prepare():
                    return
            super().start_afresh()

    def standing(self, agent: str, session: str) -> Standing:
        where = "WHERE agent = ? AND session = ?"
        start = self.db.execute(f"SELECT start, since FROM sessions {where}", (agent, session))
        keys = self.db.execute(f"SELECT key FROM given {where} AND in_context", (agent, session))
        return Standing(*(start.fetchone() or ()))._replace(keys=frozenset(k for (k,) in keys))

    def set_start(self, agent: str, session: str, start: str, at: str) -> None:
        self.db.execute("REPLACE INTO sessions VALUES (?, ?, ?, ?)", (agent, session, start, at))

    def begin_turn(self, agent: str, session: str, project: str | None, at: str) -> None:
        self.db.execute("REPLACE INTO turns VALUES (?, ?, ?, ?)", (agent, session, project, at))

    def end_turn(self, agent: str, session: str) -> None:
        self.db.execute("DELETE FROM turns WHERE agent = ? AND session = ?", (agent, session))

    def compact(self, agent: str, session: str) -> None:
        self.db.execute(
            "UPDATE given SET in_context = 0 WHERE agent = ? AND session = ?", (agent, session)
        )

    def add(self, agent: str, session: str, keys: Iterable[str], at: str, moment: str) -> None:
        # A tool may have answered a subagent, whose context the session never sees.
        rows = [(key, agent, session, at, moment, moment != TOOL) for key in keys]
        self.db.executemany("INSERT INTO given VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)

    def known_project(self, folder: int, stamp: str) -> str | None:
        query = "SELECT project FROM projects WHERE folder = ? AND stamp = ?"
        row = self.db.execute(query, (folder, stamp)).fetchone()
        return row[0] if row else None

    def keep_project(self, folder: int, stamp: str, project: str) -> None:
        self.db.execute("REPLACE INTO projects VALUES (?, ?, ?)", (folder, stamp, project))
        self.commit()

    def _prepare(self) -> bool:
        """No flush and no WAL: both would be paid at every prompt, for records that can be lost."""
        self.db.execute(f"PRAGMA busy_timeout = {_BUSY_MILLISECONDS}")
        self.db.execute("PRAGMA synchronous = OFF")
        self.db.execute("PRAGMA journal_mode = TRUNCATE")
        return bool(self.db.execute("PRAGMA user_version").fetchone()[0] == self.VERSION)


def path() -> str:
    return host_path("given.db")


def session_in_turn(agent: str, project: str | None, since: str) -> str | None:
    """The session that must be calling a tool: the agent's only one in mid-turn in this project."""
    with closing(RecallLog()) as log:
        rows = log.db.execute(
            "SELECT session FROM turns WHERE agent = ? AND project IS ? AND since >= ?",
            (agent, project, since),
        ).fetchall()
    return rows[0][0] if len(rows) == 1 else None


def project_in_turn(agent: str, session: str | None, since: str) -> str | None:
    """Of this session's open turn; or without a session, the one that all open turns share."""
    with closing(RecallLog()) as log:
        rows = log.db.execute(
            """SELECT DISTINCT project FROM turns
            WHERE agent = ? AND since >= ? AND session = coalesce(?, session)""",
            (agent, since, session),
        ).fetchall()
    return rows[0][0] if len(rows) == 1 else None


def to_sessions_here(item_id: str) -> list[RecallRecord]:
    with closing(RecallLog()) as log:
        rows = log.db.execute(
            "SELECT NULL, agent, session, at, moment FROM given WHERE key = ?", (item_id,)
        )
        return [RecallRecord._make(row) for row in rows]


def unsent() -> tuple[int, list[list[Any]]]:
    """A cursor for `mark_sent`, and rows of item id, agent, session id, time and moment."""
    if not os.path.exists(path()):
        return 0, []
    try:
        with closing(RecallLog()) as log:
            rows = log.db.execute(
                """SELECT number, key, agent, session, at, moment FROM given
                WHERE number > ? AND key NOT LIKE '#%' ORDER BY number LIMIT ?""",
                (log.get("sent") or 0, _ROWS_PER_SYNC),
            ).fetchall()
    except sqlite3.DatabaseError:  # the hooks report and repair it; a sync has better to do
        return 0, []
    return (rows[-1][0] if rows else 0), [list(row[1:]) for row in rows]


def mark_sent(cursor: int) -> None:
    """The aggregator keeps these from now on, so old ones can go."""
    # If the log is busy the rows are sent again, which changes nothing.
    with suppress(sqlite3.DatabaseError), closing(RecallLog()) as log:
        log.set("sent", cursor)
        old = f"strftime('%Y-%m-%d', 'now', '-{KEPT_DAYS} days')"
        log.db.execute(f"DELETE FROM given WHERE number <= ? AND at < {old}", (cursor,))
        for table in ("sessions", "turns"):
            log.db.execute(f"DELETE FROM {table} WHERE since < {old}")
        log.commit()
