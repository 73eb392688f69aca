"""Adds up what the hooks gave in a replay."""

from __future__ import annotations

from collections import Counter
from typing import Any, NamedTuple

from fleetmem.core.guards.guard import Guard
from fleetmem.core.guards.stopping import fault_of
from fleetmem.core.index import NoteIndex, Session
from fleetmem.core.index.past import Past
from fleetmem.core.session import shorten
from fleetmem.host.integrations.contract import FAILURE, PROMPT, START
from fleetmem.host.recall import decide
from fleetmem.host.recall.packet import BYTES_PER_TOKEN, Entry, Packet, size

NOISIEST = 10
FIXES_LISTED = 100
STOPPED_LISTED = 3
_QUOTED_CHARS = 160
_COUNTS = ("calls", "spoke", "with_items", "tokens")


class Occasion(NamedTuple):
    """One call of a hook."""

    session: Session
    moment: str
    text: str  # the prompt or the command
    packet: Packet


class _Given(NamedTuple):
    entry: Entry
    session: Session
    text: str  # the start of the prompt or the command


class Report:
    def __init__(self, guards: list[Guard]) -> None:
        self._stopped: dict[Guard, list[str]] = {guard: [] for guard in guards}
        self._counts = {
            moment: Counter(dict.fromkeys(_COUNTS, 0)) for moment in (START, PROMPT, FAILURE)
        }
        self._items: dict[str, list[_Given]] = {}
        self._fixes: dict[str, list[_Given]] = {}

    def add(self, occasion: Occasion) -> None:
        session, moment, text, packet = occasion
        self._counts[moment].update(
            calls=1,
            spoke=bool(packet.text),
            with_items=any(entry.item_id for entry in packet.entries),
            tokens=size(packet.text) // BYTES_PER_TOKEN if packet.text else 0,
        )
        if moment == START:  # what it gives is chosen by project, and is no match by accident
            return
        given = [_Given(entry, session, shorten(text, _QUOTED_CHARS)) for entry in packet.entries]
        for each in given:
            if each.entry.item_id:
                self._items.setdefault(each.entry.item_id, []).append(each)
        for each in [each for each in given if each.entry.section == decide.FIXES][:1]:
            self._fixes.setdefault(each.entry.key, []).append(each)

    def add_stopped(self, guard: Guard, command: str) -> None:
        self._stopped[guard].append(shorten(command, _QUOTED_CHARS))

    def to_record(self, past: Past) -> dict[str, Any]:
        days = [(session.started_at or "")[:10] for session in past.sessions]
        return {
            "sessions": len(days),
            "sessions_without_time": past.untimed_sessions,
            "first_day": min(days, default=None),
            "last_day": max(days, default=None),
            "items": {
                "total": past.items,
                "undated": past.undated_items,
                "too_new": past.items_to_come,
            },
            "hooks": {moment: dict(counts) for moment, counts in self._counts.items()},
            "tokens": sum(counts["tokens"] for counts in self._counts.values()),
            "noisiest": [
                _noisy(past.index, item_id, given)
                for item_id, given in _most(self._items, NOISIEST)
            ],
            "failures_with_known_fix": sum(map(len, self._fixes.values())),
            "known_fixes": [_fix(given) for _, given in _most(self._fixes, FIXES_LISTED)],
            "guards": [_guard(guard, commands) for guard, commands in self._stopped.items()],
        }


def _most(given: dict[str, list[_Given]], count: int) -> list[tuple[str, list[_Given]]]:
    return sorted(given.items(), key=lambda pair: -len(pair[1]))[:count]


def _noisy(index: NoteIndex, item_id: str, given: list[_Given]) -> dict[str, Any]:
    item, latest = index.item(item_id), given[-1]
    assert item
    projects = {each.session.project for each in given}
    if item.keeper:
        remedy = f"reword or delete it in the agent's own memory ({item.keeper})"
    else:
        steps = [f"reword it{' or its cues' if item.cues else ''} in {item.path}"]
        if item.scope != "project" and len(projects) > 1:
            steps.append("move it to its project's memory.md")
        remedy = f"{', '.join(steps)}, or run `fleetmem forget {item_id}`"
    return {
        "id": item_id,
        "text": item.text,
        "path": item.path,
        "times": len(given),
        "projects": len(projects),
        "tokens": len(given) * size(latest.entry.line) // BYTES_PER_TOKEN,
        "last_given_for": latest.text,
        "reason": latest.entry.reason,
        "remedy": remedy,
    }


def _guard(guard: Guard, commands: list[str]) -> dict[str, Any]:
    return {
        "id": guard.item_id,
        "pattern": guard.pattern,
        "machine": guard.machine or None,
        "asks": guard.asks,
        "fault": fault_of(guard),
        "stopped": len(commands),
        "latest": list(dict.fromkeys(reversed(commands)))[:STOPPED_LISTED],
    }


def _fix(given: list[_Given]) -> dict[str, Any]:
    latest = given[-1]
    return {
        "times": len(given),
        "last_day": (latest.session.started_at or "")[:10],
        "failed": latest.text,
        "fix": latest.entry.text,
        "note": latest.session.path,
        "known_from": latest.entry.path,
    }
