"""What the collector has already read and queued. It holds no conversation text.

Losing it costs one full read, since sending twice changes nothing.
"""

from __future__ import annotations

import json
from array import array
from collections import Counter
from typing import Any

from fleetmem.host.collector.origins import Name
from fleetmem.host.database import CacheDatabase
from fleetmem.host.sources.contract import Cursor


class State(CacheDatabase):
    SCHEMA = """
        CREATE TABLE units (
            agent TEXT, path BLOB, stamp TEXT, problems TEXT, cursor TEXT, UNIQUE (agent, path)
        );
        CREATE INDEX stamps ON units (agent, path, stamp);  -- so that a sync reads no cursors
        CREATE INDEX troubled_units ON units (agent) WHERE problems IS NOT NULL;
        CREATE TABLE sessions (agent TEXT, id TEXT, facts TEXT, UNIQUE (agent, id));
        CREATE TABLE sent (agent TEXT, id TEXT, marks BLOB);
        CREATE INDEX sent_by_session ON sent (agent, id);
        CREATE TABLE queued (batch TEXT PRIMARY KEY);
    """

    def read_everything_again(self) -> None:
        for table in ("units", "sessions", "sent", "queued"):
            self.db.execute(f"DELETE FROM {table}")
        self.set("held", None)
        self.set("filed", None)

    def stamps(self, agent: str) -> dict[bytes, str]:
        """By path, as bytes because a file's name need not be UTF-8."""
        return dict(self.db.execute("SELECT path, stamp FROM units WHERE agent = ?", (agent,)))

    def unit(self, agent: str, path: bytes) -> tuple[Cursor, Counter[str]]:
        row = self.db.execute(
            "SELECT cursor, problems FROM units WHERE agent = ? AND path = ?", (agent, path)
        ).fetchone()
        return (json.loads(row[0]), Counter(json.loads(row[1] or "{}"))) if row else ({}, Counter())

    def save_unit(
        self, agent: str, path: bytes, stamp: str, cursor: Cursor, problems: Counter[str]
    ) -> None:
        self.db.execute(
            "REPLACE INTO units VALUES (?, ?, ?, ?, ?)",
            (agent, path, stamp, json.dumps(problems) if problems else None, json.dumps(cursor)),
        )

    def drop_unit(self, agent: str, path: bytes) -> None:
        self.db.execute("DELETE FROM units WHERE agent = ? AND path = ?", (agent, path))

    def problems(self) -> list[tuple[str, bytes, dict[str, int]]]:
        rows = self.db.execute("SELECT agent, path, problems FROM units WHERE problems IS NOT NULL")
        return [(agent, path, json.loads(problems)) for agent, path, problems in rows]

    def facts(self, agent: str, session_id: str) -> dict[str, Any]:
        row = self.db.execute(
            "SELECT facts FROM sessions WHERE agent = ? AND id = ?", (agent, session_id)
        ).fetchone()
        return dict(json.loads(row[0])) if row else {}

    def save_facts(self, agent: str, session_id: str, facts: dict[str, Any]) -> None:
        self.db.execute(
            "REPLACE INTO sessions VALUES (?, ?, ?)", (agent, session_id, json.dumps(facts))
        )

    def sent(self, agent: str, session_id: str) -> dict[int, int]:
        """A hash of each event's key, and one of the content that was last queued under it."""
        digests = array("Q")
        for (blob,) in self.db.execute(
            "SELECT marks FROM sent WHERE agent = ? AND id = ? ORDER BY rowid", (agent, session_id)
        ):
            digests.frombytes(blob)
        return dict(zip(digests[::2], digests[1::2]))

    def add_sent(self, agent: str, session_id: str, digests: list[int]) -> None:
        """`digests` alternates the two hashes. Rows are appended so long sessions stay cheap."""
        blob = array("Q", digests).tobytes()
        self.db.execute("INSERT INTO sent VALUES (?, ?, ?)", (agent, session_id, blob))

    def held(self) -> set[Name]:
        """The sessions that were held back because their folder was in doubt."""
        return {(agent, session_id) for agent, session_id in self.get("held") or ()}

    def mark_held(self, names: set[Name]) -> None:
        if names:
            self.set("held", sorted(names | self.held()))

    def queued(self) -> set[str]:
        return {batch for (batch,) in self.db.execute("SELECT batch FROM queued")}

    def mark_queued(self, batch: str) -> None:
        self.db.execute("REPLACE INTO queued VALUES (?)", (batch,))

    def mark_delivered(self, batch: str) -> None:
        self.db.execute("DELETE FROM queued WHERE batch = ?", (batch,))
