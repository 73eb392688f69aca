"""What would leave this machine: the collector's own path, into memory instead of the outbox."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from fleetmem.core.session import Event, Header, merge_event, merge_header
from fleetmem.host.collector.collect import Collector, Problem, Progress
from fleetmem.host.collector.policy import CapturePolicy
from fleetmem.host.collector.state import State
from fleetmem.host.settings import Settings


class Scan:
    def __init__(self, settings: Settings, progress: Progress) -> None:
        self._headers: dict[tuple[str, str], Header] = {}
        self._events: dict[tuple[str, str], dict[str, Event]] = {}
        state, policy = State(":memory:"), CapturePolicy(settings)
        self.problems: list[Problem] = Collector(state, policy, self).run(progress)
        self.warnings = policy.exclusions.warnings(self._headers)
        state.close()
        folders = policy.exclusions.folders
        for header in self._headers.values():  # as a sync would move it, now that all are read
            if folder := folders.guessed_from(header.get("project") or ""):
                header["project"] = folders.project_of(folder)

    def add(self, records: list[bytes]) -> str:
        for record in map(json.loads, records):
            name = record["session"]["agent"], record["session"]["id"]
            self._headers[name] = merge_header(self._headers.get(name, {}), record["session"])
            events = self._events.setdefault(name, {})
            for event in record["events"]:
                known = events.get(event["key"])
                events[event["key"]] = merge_event(known, event) if known else event
        return "scan"

    def sessions(self) -> Iterator[dict[str, Any]]:
        """Oldest first, in the public form."""
        for name in sorted(self._headers, key=lambda n: (self._headers[n]["started_at"] or "", n)):
            events = [e for e in self._events[name].values() if not e.get("superseded")]
            events.sort(key=lambda event: event.get("order", 0))
            if events or not self._events[name]:
                yield public_form(self._headers[name], events)


def public_form(header: Header, events: list[Event]) -> dict[str, Any]:
    """A session as `scan --json` prints it: every field is there, null if it is unknown."""
    session: dict[str, Any] = {field: header.get(field) for field in Header.__annotations__}
    del session["former_project"]
    session["kind"] = session["kind"] or "main"
    session["events"] = [{**_defaults(event), **event} for event in events]
    return session


def _defaults(event: Event) -> dict[str, Any]:
    common = {"type": None, "at": None}
    if event.get("type") == "command":
        return {**common, "text": "", "failed": None, "exit_code": None, "error": None}
    return common
