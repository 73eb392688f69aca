"""Runs the hooks' decisions over past sessions, each with only what was known when it began."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from fleetmem.core import machines, times
from fleetmem.core.guards.stopping import stopping
from fleetmem.core.index import Session
from fleetmem.core.index.past import Past
from fleetmem.core.session import Event
from fleetmem.host.integrations.contract import FAILURE, PROMPT, START
from fleetmem.host.recall import decide
from fleetmem.host.recall.packet import Asker, Packet
from fleetmem.host.recall.replay_report import Occasion, Report
from fleetmem.host.settings import Settings


def run(past: Past, settings: Settings, known: machines.Known) -> dict[str, Any]:
    """Uses `past` up. It says what would be given, so also where the settings turn recall off."""
    direct, report = settings._replace(recall="direct"), Report(past.guards)
    with closing(past):
        for session in past.sessions:
            past.advance(session.started_at or "")
            events = list(past.events(session))
            for occasion in _Hooks(past, session, direct).occasions(events):
                report.add(occasion)
            # Today's guards, however new: the question is what they would stop.
            host = next(iter(session.hosts), "")
            for command in (each.get("text", "") for each in events if each["type"] == "command"):
                for guard in stopping(past.guards, command, host, session.project, known):
                    report.add_stopped(guard, command)
        return report.to_record(past)


class _Hooks:
    """Those of one session."""

    def __init__(self, past: Past, session: Session, settings: Settings) -> None:
        self._past, self._session, self._settings = past, session, settings
        host = next(iter(session.hosts), None)
        self._asker = Asker(host, session.agent, session.project, session.session_id)
        self._given: set[str] = set()

    def occasions(self, events: list[Event]) -> Iterator[Occasion]:
        yield from self._start()
        for event in events:
            if event["type"] == "summary":  # a compaction
                self._given.clear()
                yield from self._start()
            elif event["type"] == "prompt":
                yield self._prompt(event.get("text", ""))
            elif event["type"] == "command" and event.get("failed"):
                yield self._failure(event.get("text", ""), event.get("error", ""))

    def _start(self) -> Iterator[Occasion]:
        if self._session.kind != "subagent":
            began = times.normalize(self._session.started_at)
            now = times.to_seconds(began) if began else None
            packet = decide.at_start(
                self._past.index, _no_note, self._asker, self._settings, now=now
            )
            yield self._gave(START, "", packet)

    def _prompt(self, text: str) -> Occasion:
        packet = decide.at_prompt(
            self._past.index, text, self._asker, self._settings, given=self._given
        )
        return self._gave(PROMPT, text, packet)

    def _failure(self, command: str, error: str) -> Occasion:
        packet = decide.at_failure(
            self._past.index, command, error, self._asker, self._settings, given=self._given
        )
        return self._gave(FAILURE, command, packet)

    def _gave(self, moment: str, text: str, packet: Packet) -> Occasion:
        self._given.update(entry.key for entry in packet.entries)
        return Occasion(self._session, moment, text, packet)


def _no_note(path: str) -> None:
    """Tasks, journals, working state and project notes are known only as they are today."""
