"""Follows one session through a read, and works out what about it is new."""

from __future__ import annotations

import json
from typing import Any, Literal

from fleetmem.core import digests
from fleetmem.core.session import Event, Header, merge_event, merge_header, shorten
from fleetmem.host.collector.policy import CapturePolicy
from fleetmem.host.collector.state import State

# JSON is kept as UTF-8 rather than escaped, so the outbox can be read and searched.
to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode

_TEXT_FIELDS: tuple[Literal["title", "preview"], ...] = ("title", "preview")
_PREVIEW_TYPES = ("prompt", "task", "plan")  # a session may begin with the plan of another


class Tracker:
    """Takes cleaned headers and events, and hands out records for the outbox.

    A record is a JSON line, `{"session": header, "events": [...]}`, with only the events that
    changed. Its header leaves out a title or preview that was sent before.
    """

    def __init__(self, agent: str, session_id: str, state: State, policy: CapturePolicy) -> None:
        self._agent, self._id = agent, session_id
        self._state, self._policy = state, policy
        self._facts = state.facts(agent, session_id)
        self.header: Header = self._facts.get("header", Header(agent=agent, id=session_id))
        self._events: dict[str, Event] = {}
        self._sent: dict[int, int] | None = None

    def add_header(self, update: Header) -> None:
        if update.get("steps") is not None:
            self._facts["steps_stated"] = True
        if "preview_key" in self._facts:
            update["preview"] = None  # the first prompt beats what the store offers
        self.header = merge_header(self.header, update)

    def add_event(self, event: Event) -> None:
        known = self._events.get(event["key"])
        if event.get("superseded"):
            known = None  # its words need not be sent
        self._events[event["key"]] = merge_event(known, event) if known else event

    def take_record(self) -> bytes | None:
        """What is new since the last record. The state records it, for the caller to commit."""
        events, self._events = self._events, {}
        excluded = self._policy.exclusions.excludes((self._agent, self._id))
        lines = [] if excluded or not events else self._changed(events)
        header = self.header.copy()
        facts: dict[str, Any] = {**self._facts, "header": self.header}
        for field in _TEXT_FIELDS:
            text = self.header.pop(field, None)
            digest = digests.of_value(text)
            if text and facts.get(field) != digest:
                facts[field] = digest
            else:
                header.pop(field, None)
        changed = facts != self._state.facts(self._agent, self._id)
        self._facts = facts
        if changed:
            self._state.save_facts(self._agent, self._id, facts)
        if header.get("made_by") == "program":  # its words repeat another session's
            header.pop("preview", None)
            lines = []
        if not self._policy.keeps_events:
            lines = []
        if excluded or not (changed or lines):
            return None
        return b'{"session":%s,"events":[%s]}\n' % (_utf8(to_json(header)), b",".join(lines))

    def _changed(self, events: dict[str, Event]) -> list[bytes]:
        if self._sent is None:
            self._sent = self._state.sent(self._agent, self._id)
        from hashlib import blake2b  # slow to import, and most syncs have no events

        def digest(data: bytes) -> int:
            return int.from_bytes(blake2b(data, digest_size=8).digest(), "big")

        sent = self._sent
        lines, own = [], []
        pairs: list[int] = []
        for key, event in events.items():
            line = _utf8(to_json(event))
            key_digest, content_digest = digest(_utf8(key)), digest(line)
            previous = sent.get(key_digest)
            # What is superseded was sent before the upgrade, of which the state knows nothing.
            is_orphan = previous is None and not ("type" in event or "superseded" in event)
            if previous == content_digest or is_orphan:
                continue
            sent[key_digest] = content_digest
            pairs += (key_digest, content_digest)
            lines.append(line)
            if not (event.get("inherited") or event.get("superseded")):
                own.append(event)
                self._facts["counted"] = self._facts.get("counted", 0) + (previous is None)
        if pairs:
            self._state.add_sent(self._agent, self._id, pairs)
            self._summarize(own)
        return lines

    def _summarize(self, own: list[Event]) -> None:
        times = [at for at in (event.get("at") for event in own) if at]
        update: Header = {
            "started_at": min(times, default=None),
            "updated_at": max(times, default=None),
        }
        if not self._facts.get("steps_stated"):
            update["steps"] = self._facts.get("counted", 0)
        for event in own:
            if event.get("type") in _PREVIEW_TYPES:
                key = digests.of_value(event["key"])
                if self._facts.setdefault("preview_key", key) == key:
                    update["preview"] = shorten(_lead(event))
                break
        self.header = merge_header(self.header, update)


def _lead(event: Event) -> str:
    text = event["text"]
    is_headed = event["type"] == "plan" and text.startswith("#")
    return text.partition("\n")[0].lstrip("# ") if is_headed else text


def _utf8(text: str) -> bytes:
    # Ids are not redacted, so one may still hold a lone surrogate.
    return text.encode("utf-8", "replace")
