"""Reads stored sessions, and finds the notes that a change to one makes stale."""

import json
from collections.abc import Iterator

from pydantic_core import from_json

from fleetmem.aggregator.archive import work
from fleetmem.aggregator.archive.model import RECAP, Session
from fleetmem.aggregator.hosts.registry import Host, Registry
from fleetmem.aggregator.logbook.book import Logbook, Sheet
from fleetmem.aggregator.store import Store
from fleetmem.aggregator.vault import subjects
from fleetmem.aggregator.vault.publish_queue import PublishQueue
from fleetmem.core.session import Event, merge_event

_SELECT = f"""
    SELECT {", ".join(Session._fields[:-1])},
        (SELECT json_group_array(host) FROM copies WHERE identity = sessions.identity) AS hosts"""
_ON_HOST = "identity IN (SELECT identity FROM copies WHERE host = ?)"
_EVENTS_BY_ROWID = (
    "SELECT value, CAST(data AS BLOB) FROM json_each(?) JOIN events ON events.rowid = value"
)
_EVENTS_AT_ONCE = 2000


class Archive:
    def __init__(self, store: Store, hosts: Registry, queue: PublishQueue, logbook: Logbook):
        self._store, self._hosts, self._queue, self._logbook = store, hosts, queue, logbook

    def get(self, identity: str) -> Session | None:
        return next(iter(self.select("WHERE identity = ?", identity)), None)

    def select(self, clauses: str, *values: object) -> list[Session]:
        """`clauses` is SQL that follows `FROM sessions`."""
        return self._sessions(f"FROM sessions {clauses}", *values)

    def listed(self, clauses: str, *values: object) -> list[Session]:
        """The same, without those that a program made or imported."""
        return self._sessions(f"FROM listed AS sessions {clauses}", *values)

    def with_id(self, session_id: str) -> list[Session]:
        """There may be several, since some ids are only unique on one machine."""
        return self.select("WHERE id = ? ORDER BY identity", session_id)

    def latest_on(self, host: Host, limit: int) -> list[Session]:
        clauses = f"WHERE {_ON_HOST} ORDER BY updated_at DESC, identity LIMIT ?"
        return self.listed(clauses, host.id, limit)

    def count_on(self, host: Host) -> int:
        query = "SELECT count(*) FROM copies JOIN listed USING (identity) WHERE host = ?"
        return int(self._store.value(query, host.id))

    def events(self, identity: str) -> Iterator[Event]:
        """The union of all copies, in order. Hold the store's lock for a consistent reading."""
        copies = self._store.column("SELECT id FROM copies WHERE identity = ?", identity)
        if len(copies) == 1:
            return self.events_of_copy(copies[0])
        merged: dict[str, Event] = {}
        superseded = set()  # in any copy: another host may still have the older reader
        for row in self._store.rows(
            """SELECT data FROM events JOIN copies ON copy = copies.id JOIN hosts ON host = hosts.id
               WHERE identity = ? ORDER BY position, origin, events.rowid""",
            identity,
        ):
            event = from_json(row[0])
            known = merged.get(event["key"])
            merged[event["key"]] = merge_event(known, event) if known else event
            if event.get("superseded"):
                superseded.add(event["key"])
        return (event for key, event in merged.items() if key not in superseded)

    def events_of_copy(self, copy: int) -> Iterator[Event]:
        """Read in slices, so that memory does not grow with the session's text."""
        order = self._store.column(
            "SELECT rowid FROM events WHERE copy = ? ORDER BY position, rowid", copy
        )
        for start in range(0, len(order), _EVENTS_AT_ONCE):
            rowids = order[start : start + _EVENTS_AT_ONCE]
            data = dict(map(tuple, self._store.rows(_EVENTS_BY_ROWID, json.dumps(rowids))))
            events = from_json(b"[%s]" % b",".join([data[rowid] for rowid in rowids]))
            yield from (event for event in events if not event.get("superseded"))

    def work_of(self, identity: str) -> work.Work:
        query = "SELECT work FROM sessions WHERE identity = ?"
        return work.from_json(self._store.value(query, identity))

    def to_work_out(self) -> list[str]:
        """The sessions whose notes are due, and whose events have changed."""
        return self._store.column(
            """SELECT identity FROM stale CROSS JOIN sessions ON identity = substr(subject, 9)
               WHERE ready AND error IS NULL AND subject LIKE 'session:%'
               AND work_revision IS NOT revision"""
        )

    def work_out(self, identity: str) -> None:
        before = self.get(identity)
        assert before
        host, began = self._hosts.named(before.hosts[0]), before.started_at or before.updated_at
        sheet = Sheet(self._logbook, identity, host, before.cwd or "", began or before.stored_at)
        done, given, derived = work.of(before, sheet.reading(self.events(identity)))
        if before.made_by:
            self._logbook.remove(identity)
        else:
            self._logbook.file(sheet)
        self._store.execute(
            """UPDATE sessions SET given_title = ?, derived_title = ?, outcome = ?, work = ?,
               work_revision = revision WHERE identity = ?""",
            *(given, derived, done.outcome, work.to_json(done), identity),
        )
        after = before._replace(given_title=given, derived_title=derived, outcome=done.outcome)
        if after.topic != before.topic or after.gist != before.gist:
            self._queue.add(*self.subjects_linking_to(after))

    def set_recap(self, identity: str, column: str, text: str | None) -> None:
        """`column` is one of `RECAP`. The caller has redacted the text."""
        assert column in RECAP
        with self._store.transaction():
            query = f"UPDATE sessions SET {column} = ? WHERE identity = ?"
            self._store.execute(query, text, identity)
            if session := self.get(identity):
                self._queue.add(*self.subjects_linking_to(session))

    def subjects_showing(self, session: Session) -> list[str]:
        """The session's own notes, and every listing that it appears in."""
        hosts = [self._hosts.named(name) for name in session.hosts]
        return [
            subjects.session(session.identity),
            subjects.month(session.month),
            subjects.HISTORY,
            *([subjects.project(session.project)] if session.project else []),
            *map(subjects.host, hosts),
            *self._logbook.subjects_showing(session.identity),
        ]

    def subjects_linking_to(self, session: Session) -> list[str]:
        children = "SELECT identity FROM sessions WHERE parent = ?"
        linking = map(subjects.session, self._store.column(children, session.identity))
        is_listed_by_parent = session.kind == "subagent" and session.parent
        parent = [subjects.session(session.parent or "")] if is_listed_by_parent else []
        return [*self.subjects_showing(session), *linking, *parent]

    def refresh_and_rename(self, session: Session) -> None:
        """After an erasure, since its work and its note's name may hold what was erased."""
        self._store.execute(
            """UPDATE sessions SET given_title = NULL, derived_title = NULL, outcome = NULL,
               work = NULL, work_revision = NULL WHERE identity = ?""",
            session.identity,
        )
        self._queue.add(*self.subjects_linking_to(session))
        self._logbook.remove(session.identity)
        self._queue.add(subjects.session(session.identity), rename=True)

    def refresh_sessions_on(self, host: Host) -> None:
        with self._store.transaction():
            for session in self.select(f"WHERE {_ON_HOST}", host.id):
                self._queue.add(*self.subjects_showing(session))

    def work_out_again(self, identities: list[str]) -> None:
        query = "UPDATE sessions SET work_revision = NULL WHERE identity = ?"
        self._store.execute_many(query, [(identity,) for identity in identities])
        self._queue.add(*map(subjects.session, identities))

    def refresh_sessions_that_reached(self, host: Host) -> None:
        """Its name or its aliases may have changed."""
        self.work_out_again(self._logbook.sessions_misfiled())
        query = "SELECT DISTINCT session FROM logbook WHERE machine = ?"
        for identity in self._store.column(query, host.origin):
            self._queue.add(subjects.session(identity), *self._logbook.subjects_showing(identity))

    def _sessions(self, clauses: str, *values: object) -> list[Session]:
        sessions = []
        for *columns, hosts in self._store.rows(f"{_SELECT} {clauses}", *values):
            names = sorted(self._hosts.by_id(host).name for host in from_json(hosts))
            sessions.append(Session._make([*columns, tuple(names)]))
        return sessions
