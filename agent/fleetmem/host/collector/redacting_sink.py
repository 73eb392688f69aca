"""The sink that sources write to. Nothing gets past it unredacted."""

from __future__ import annotations

from collections import Counter, deque
from typing import Callable

from fleetmem.core.cleaning import clean_event, clean_header
from fleetmem.core.redaction import printable
from fleetmem.core.session import Event, Header
from fleetmem.host.collector.policy import CapturePolicy
from fleetmem.host.collector.state import State
from fleetmem.host.collector.survey import OriginSink
from fleetmem.host.collector.tracker import Tracker

_BUFFER_CHARS = 500_000
_EVENT_OVERHEAD_CHARS = 200


class StorageFailure(Exception):
    """Carries a fault of our own disk through a source, which must not take it for its own."""


class RedactingSink(OriginSink):
    """Records the read of one unit, passing records to `deliver` as its buffer fills."""

    def __init__(
        self,
        agent: str,
        state: State,
        policy: CapturePolicy,
        deliver: Callable[[list[bytes]], None],
        problems: Counter[str],
    ) -> None:
        super().__init__(agent, policy.exclusions)
        self.problems = problems
        self._state, self._policy, self._deliver = state, policy, deliver
        self._trackers: dict[str, Tracker] = {}
        self._uncleaned: deque[tuple[str, Event]] = deque()
        self._buffered = 0

    def session(self, session_id: str, header: Header, remote: str | None = None) -> None:
        super().session(session_id, header, remote)
        tracker = self._tracker(session_id)
        update = clean_header(header, self._policy.redactor)
        cwd = header.get("cwd")
        if cwd and not (tracker.header.get("project") or header.get("project")):
            update["project"] = self._policy.project_of(cwd, remote)
            update["former_project"] = self._policy.former_project(cwd, remote)
        tracker.add_header(update)

    def event(self, session_id: str, event: Event) -> None:
        self._uncleaned.append((session_id, event.copy()))
        self._buffered += _EVENT_OVERHEAD_CHARS + len(event.get("text") or "")
        self._buffered += len(event.get("error") or "") + len(event["key"])
        if self._buffered > _BUFFER_CHARS:
            self.flush(still_reading=session_id)

    def problem(self, what: str) -> None:
        self.problems[what] += 1

    def from_start(self) -> None:
        self.problems.clear()

    def clean(self) -> None:
        """Many events in a row, which keeps the code in the CPU's cache. A fault drops the rest."""
        waiting, self._uncleaned = self._uncleaned, deque()
        while waiting:
            session_id, event = waiting.popleft()
            if cleaned := clean_event(event, self._policy.redactor):
                self._tracker(session_id).add_event(cleaned)

    def flush(self, still_reading: str | None = None) -> None:
        self.clean()
        try:
            records = [tracker.take_record() for tracker in self._trackers.values()]
            self._deliver([record for record in records if record])
        except Exception as error:
            raise StorageFailure from error
        self._trackers = {k: t for k, t in self._trackers.items() if k == still_reading}
        self._buffered = 0

    def _tracker(self, session_id: str) -> Tracker:
        if session_id not in self._trackers:
            try:
                tracker = Tracker(self._agent, printable(session_id), self._state, self._policy)
            except Exception as error:
                raise StorageFailure from error
            self._trackers[session_id] = tracker
        return self._trackers[session_id]
