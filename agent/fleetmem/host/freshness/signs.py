"""Signs that an agent is in use, and that its source no longer follows it.

These are: hooks ran for turns and no session came of them; the newest file or database row holds a
reply and yields no event; newer conversations lie outside the known store; or sessions without a
command call a tool that looks like a shell. Each clears once a newer session is read. A change in
the middle of a session shows with the next one.
"""

from __future__ import annotations

import time
from functools import cached_property, partial
from typing import Any

from fleetmem.core.durations import DAY
from fleetmem.host.accounts import Store
from fleetmem.host.collector.policy import CapturePolicy
from fleetmem.host.freshness import calls, strays, turns
from fleetmem.host.freshness.reading import mark_of
from fleetmem.host.recall import health
from fleetmem.host.sources.contract import Unit

_REMEMBERED_SECONDS = 7 * DAY


class Signs:
    """`readings` are those of the store's newest units, newest first."""

    def __init__(
        self, store: Store, units: list[Unit], readings: dict[str, Any], policy: CapturePolicy
    ) -> None:
        self.watched: list[str] = []  # a change in these may change the signs
        self._store, self._readings, self._policy = store, readings, policy
        self._paths = {unit.path for unit in units}
        self._marks = {mark for reading in readings.values() for mark in reading["marks"]}

    def gather(self) -> dict[str, Any]:
        """Counts and names. Empty if there is no sign, or the newest unit is half read."""
        readings = list(self._readings.values())
        telling = next((reading for reading in readings if reading["marks"]), None)
        if telling and telling["was_cut"]:
            return {}
        now, agent = time.time(), self._store.agent
        since = max([now - _REMEMBERED_SECONDS, *(reading["yielded_at"] for reading in readings)])
        search = strays.Search(agent, self._store.folders(), self._paths, self._is_listed)
        tallies = (tally for reading in readings for tally in reading["tallies"].values())
        shells = {name for reading in readings for name in reading["shells"]}
        signs: dict[str, Any] = {
            "turns": turns.unread(health.turns(agent), since, now, self._is_read),
            "files": search.count_since(since),
            "table": self._unread_table(),
            **calls.since_last_command(tallies, shells),
        }
        self.watched += search.folders
        for path, reading in self._readings.items():
            if not path.endswith(".jsonl"):
                self.watched += (path, f"{path}-wal")
            elif not has_command(reading):
                self.watched.append(path)
        if not any(signs.values()):
            return {}
        tool = self._policy.redactor.redact(signs["tool"])
        return {**signs, "tool": tool, "has_history": bool(telling)}

    def _unread_table(self) -> str:
        """It counts until the source finds something newer. The readings keep the answer."""
        for path, reading in self._readings.items():
            if not reading["stamp"]:
                continue
            before = reading.get("unread") or {}
            yielded_at = reading["yielded_at"]
            if before.get("stamp") != reading["stamp"]:
                found = strays.unread_session(path, partial(self._is_accounted_for, reading))
                since = before["since"] if before and before["found"] == found else yielded_at
                reading["unread"] = {"stamp": reading["stamp"], "found": found, "since": since}
            unread = reading["unread"]
            if unread["found"] and unread["since"] == yielded_at:
                return str(unread["found"].partition(" ")[0])
            if reading["marks"]:
                break
        return ""

    def _is_accounted_for(self, reading: dict[str, Any], session_id: str) -> bool:
        """A database that holds no sessions of its own may index those of other units."""
        if reading["marks"]:
            return mark_of(session_id) in self._marks
        return self._is_listed(session_id)

    def _is_read(self, session_id: str) -> bool:
        if mark_of(session_id) in self._marks:
            return True
        # It may be listed, and yet have no event: in a unit of its own, or in a shared database.
        was_tried = any(
            len(reading["marks"]) > 1 if path.endswith(strays.DATABASES) else session_id in path
            for path, reading in self._readings.items()
            if path.endswith(strays.DATABASES) or not reading["marks"]
        )
        return not was_tried and self._is_listed(session_id)

    def _is_listed(self, session_id: str) -> bool:
        """Older sessions are not read again, but a unit is named after one, or a sync met it."""
        return (
            mark_of(session_id) in self._marks
            or session_id in self._ids_in_paths
            or self._policy.exclusions.is_placed((self._store.agent, session_id))
        )

    @cached_property
    def _ids_in_paths(self) -> set[str]:
        return strays.ids_in(self._paths)


def has_command(reading: dict[str, Any]) -> bool:
    return any(tally["has_command"] for tally in reading["tallies"].values())
