"""Messages that were typed while Claude Code worked.

Each is logged as it joins a queue. Some are then handed to the model and logged nowhere else;
others get a record of their own. So each counts at once, and is superseded if that record comes.
"""

from __future__ import annotations

import re

from fleetmem.host import harness
from fleetmem.host.sources.event_builder import EventBuilder
from fleetmem.host.sources.fields import Record, checksum, texts

_REMEMBERED = 50
_SLASH_COMMAND = re.compile(r"/[\w:-]+\s*$")  # with more words, it may be about a path


class Queue:
    """An entry's `state` is "waiting", "taken" in this step of the model, or "past"."""

    def __init__(self, out: EventBuilder) -> None:
        self._out = out
        self._entries: list[Record] = out.state.setdefault("queue", [])

    def operate(self, record: Record) -> None:
        operation, message = record.get("operation"), "\n".join(texts(record.get("content")))
        lines = _lines(message)
        if operation == "enqueue":
            is_typed = harness.typed(message) and not _SLASH_COMMAND.match(message)
            # Before the session has begun there is no turn to interrupt.
            key = (
                self._out.prompt(message) if is_typed and self._out.state.get("announced") else None
            )
            entry = {"key": key, "lines": len(lines), "sum": checksum(lines), "state": "waiting"}
            self._entries.append(entry)
            del self._entries[:-_REMEMBERED]
            return
        waiting = [entry for entry in self._entries if entry["state"] == "waiting"]
        named = [entry for entry in waiting if _starts(lines, entry)] if lines else waiting
        if operation in ("popAll", "popOne"):  # back into the input box, to be edited
            for entry in named:
                self._supersede(entry)
        elif named:
            named[0]["state"] = "taken"
        # A removal does not say what it removed, so we may have guessed wrong.
        self._out.state["dequeued"] = operation == "dequeue"

    def delivered(self, message: str) -> None:
        """A record in the user's role. It may join several messages of the queue."""
        if not self._entries:
            return
        lines = _lines(harness.peel(message, ["system-reminder"]))
        states = ("waiting", "taken", "past")[: 3 if self._out.state.get("dequeued") else 2]
        while lines:
            entries = (e for state in states for e in self._entries if e["state"] == state)
            entry = next((entry for entry in entries if _starts(lines, entry)), None)
            if entry is None:
                return
            self._supersede(entry)
            lines = lines[entry["lines"] :]

    def model_spoke(self) -> None:
        self._out.state.pop("dequeued", None)
        if not self._entries:
            return
        for entry in self._entries:
            if entry["state"] == "taken":
                entry["state"] = "past"
        self._entries[:] = [e for e in self._entries if e["key"] or e["state"] == "waiting"]

    def _supersede(self, entry: Record) -> None:
        self._entries.remove(entry)
        if entry["key"]:
            self._out.amend([entry["key"]], {"superseded": True})


def _starts(lines: list[str], entry: Record) -> bool:
    return bool(entry["lines"] and checksum(lines[: entry["lines"]]) == entry["sum"])


def _lines(message: str) -> list[str]:
    return list(filter(None, map(str.strip, message.split("\n"))))
