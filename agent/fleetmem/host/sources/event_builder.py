"""Turning one session's records into events: keys, order, and results paired with calls."""

from __future__ import annotations

from typing import Any

from fleetmem.core import times
from fleetmem.core.session import Event, Header
from fleetmem.host import harness
from fleetmem.host.integrations import own_commands
from fleetmem.host.sources import commits, pipes, tools
from fleetmem.host.sources.contract import Clue, Sink
from fleetmem.host.sources.fields import Record, checksum, label

_ORDERS_PER_RECORD = 1000
_MAX_OPEN_CALLS = 200
_MAX_OPEN_COMMANDS = 50
_HELD_FOR_EVENTS = 200
_ORPHANS_TO_COUNT = 3  # a continued session may begin with a result or two


class EventBuilder:
    """Call `begin` for each record, then say what it holds.

    The header waits for the first event, so that a file without any makes no session. What has
    to outlast this read is kept in `state`, which belongs in the cursor.

    A stored event is found again by its key, so a record must give the keys that it always gave.
    A reader adds what it learns to find with `add_to`, and hides what it misread with `supersede`.
    """

    def __init__(self, sink: Sink, session_id: str, state: Record) -> None:
        self.sink = sink
        self.session_id = session_id
        self.state = state
        self.inherited = False
        self.retracted: bool | None = None  # False takes the mark away again
        self.hidden = False  # while set, events are superseded instead of sent
        self.muted = False  # while set, records are followed and nothing is sent
        self.remote: str | None = None
        self._unsent: Header = {"kind": "main", "cwd": state.get("cwd")}
        self._sent: Record = {}
        self._open_calls: list[Record] = state.setdefault("calls", [])
        self._commands: list[str] = state.setdefault("commands", [])  # whose outcome is open
        self._piped: dict[str, str] = state.setdefault("piped", {})  # of those, by key
        self._held: dict[str, tuple[int, Any]] = {}
        self.key = ""  # of the record
        self._order = self._count = self._placed = 0
        self._time: object = None

    def describe(self, header: Header) -> None:
        """Add to the header. The first `cwd` stays: agents move about as they work."""
        for name, value in header.items():
            if not value or value == self._sent.get(name):
                continue
            if name == "cwd" and self.state.setdefault("cwd", value) != value:
                continue
            self._unsent[name] = self._sent[name] = value  # type: ignore[literal-required]
            if name == "cwd" and harness.is_programs_folder(str(value)):
                self._unsent["made_by"] = "program"

    def locate(self, kind: Clue, value: str, parent_id: str | None = None) -> None:
        """Say how the store names the folder. A subagent's file lies in its parent's."""
        if parent_id or not self.state.get("cwd"):
            self.sink.clue(parent_id or self.session_id, kind, value)

    def announce(self) -> None:
        """Send the header now: this is a session, whether or not events follow."""
        self.state["announced"] = True
        if self._unsent:
            self.sink.session(self.session_id, self._unsent, self.remote)
            self._unsent = {}

    def finish(self) -> None:
        """Send what was learned after the last event, such as a title."""
        if self.state.get("announced"):
            self.announce()

    def begin(self, record_id: object, position: int, time: object) -> None:
        """Start a record. One without an id is known by its time and its position."""
        glued = self.state.get("glued", 0)  # its place on a line that holds several
        place = f"{label(time) or ''}@{position}/{glued}"[:80] if glued else None
        self.key = label(record_id) or place or self._key_by_place(position, time)
        self._order = position * _ORDERS_PER_RECORD + min(glued, 9) * _ORDERS_PER_RECORD // 10
        self._count = 0
        self._time = time

    def _key_by_place(self, position: int, time: object) -> str:
        # Counting from the latest time so far keeps keys unique if the clock goes back, and
        # keeps them the same if earlier lines are dropped.
        latest, since = self.state.get("clock", ("", 0))
        if isinstance(time, str) and time > latest and times.normalize(time):
            latest, since = self.state["clock"] = [time[:40], position]
        return f"{latest}+{position - since}"

    def add(self, event: Event, slot: str = "") -> str:
        """Send an event of this record, and return its key.

        Events are numbered within their record; a `slot` names one that must keep its key when
        the record is written again with more in it.
        """
        event.setdefault("key", self._next_key(slot))
        return self._place(event)

    def add_to(self, key: str, slot: str, event: Event) -> str:
        """Send an event that follows from another, without renumbering the record's own."""
        event["key"] = f"{key}:{slot}"
        return self._place(event)

    def amend(self, keys: list[str], fields: Event) -> None:
        """Change events that were sent, in this read or an earlier one."""
        for key in keys:
            self._send({**fields, "key": key})

    def supersede(self) -> None:
        """Hide the event that an older reader made at this place in the record."""
        self.amend([self._next_key("")], {"superseded": True})

    def say(self, kind: str, text: str, abridged: bool = False) -> str | None:
        if kind == "prompt":
            return self.prompt(text, abridged=abridged)
        text = text.strip()
        if not text:
            return None
        event: Event = {"type": kind, "text": text}
        if abridged:
            event["abridged"] = True
        return self.add(event)

    def prompt(
        self,
        message: str,
        is_from_person: bool = False,
        abridged: bool = False,
        key: str | None = None,
    ) -> str | None:
        """Take a message in the user's role, which may be partly or wholly the program's."""
        if not message.strip():
            return None
        key = key or self._next_key("")
        words = harness.typed(message, is_from_person)
        event: Event = {"key": key, "type": "prompt", "text": words}
        if command := own_commands.as_typed(words):
            event.update({"type": "slash_command", "text": command})
        elif plan := harness.handed_plan(words):
            event.update({"type": "plan", "text": plan, "approved": True})
            if self.has_planned(plan):
                self.judge_plan(approved=True)
                words = ""
        if abridged:
            event["abridged"] = True
        if words:
            for call in self._open_calls:
                call["stale"] = True
            self._place(event)
        else:
            self.amend([key], {"superseded": True})
        if event["type"] == "plan":
            self.comment([key], harness.plan_feedback(message))
        return key

    def call(self, name: str, arguments: object, slot: str = "") -> list[str]:
        return [
            self.add(event, f"{slot}.{number}" if slot and number else slot)
            for number, event in enumerate(tools.describe(name, arguments))
        ]

    def expect(self, call_id: object, keys: list[str]) -> None:
        """Remember a call until its result comes. Some gateways give every call the same id."""
        calls = self._open_calls
        if calls:
            current = [call for call in calls if call["id"] != call_id or "stale" not in call]
            calls[:] = current[-_MAX_OPEN_CALLS:]
        calls.append({"id": label(call_id), "keys": keys})

    def answered(self, call_id: object) -> list[str]:
        """The keys of the oldest open call with this id, which is now closed."""
        for number, call in enumerate(self._open_calls):
            if call["id"] == call_id:
                keys: list[str] = self._open_calls.pop(number)["keys"]
                return keys
        return []

    def result_of(self, call_id: object) -> list[str]:
        """`answered`, for a call's own result. Results without any call show a changed format."""
        if not self.state.get("has_called"):
            self.state["orphans"] = self.state.get("orphans", 0) + 1
            if self.state["orphans"] >= _ORPHANS_TO_COUNT:
                self.sink.problem("tool result belongs to no call that was understood")
        return self.answered(call_id)

    def outcome(
        self, keys: list[str], failed: bool | None, exit_code: int | None = None, output: str = ""
    ) -> None:
        """How a call ended; None if the record does not say. Give the output of a success too:
        it is searched for commits and for a failure that a pipe hid, and not kept."""
        for key in keys if failed is False else ():
            if key in self._piped and pipes.has_failed(self._piped[key], output):
                failed, exit_code = True, 0
        if failed is None:
            self.amend(keys, {"unfinished": True})
        elif failed and not exit_code and harness.GUARD_OPENING in output:
            self.amend(keys, {"refused": True})
        elif failed:
            self.amend(keys, {"failed": True, "exit_code": exit_code, "error": output.strip()})
        else:
            self.amend(keys, {"failed": False, "exit_code": exit_code})
        for key in keys:
            if key in self._held:
                self._find_commits(key, output)
            self._close(key)

    def leave_running(self, keys: list[str], task: str, output: str = "") -> None:
        """The call goes on in the background. `answered(task)` gives its keys when it ends."""
        self.amend(keys, {"unfinished": True})
        self.expect(task, keys)
        for key in keys:
            self._find_commits(key, output)

    def refuse(self, keys: list[str], reason: str = "") -> None:
        """The call never ran. `reason` is only for words that the person typed."""
        if self.is_plan(keys):
            self.judge_plan(approved=False)
        else:
            self.amend(keys, {"refused": True})
        for key in keys:
            self._close(key)
        self.comment(keys, reason)

    def comment(self, keys: list[str], words: str) -> None:
        """What the person typed when they refused or allowed a call."""
        if words := harness.typed(words):
            self.add_to(keys[0] if keys else self.key, "said", {"type": "prompt", "text": words})

    def answer(self, keys: list[str], answers: list[tuple[str | None, str]]) -> None:
        """What the person chose or typed, for each question of a call."""
        for number, (question, words) in enumerate(answers):
            if words.strip():
                event: Event = {"type": "answer", "text": words.strip(), "question": question or ""}
                self.add_to(keys[0] if keys else self.key, f"answer{number}", event)

    def is_command(self, keys: list[str]) -> bool:
        """Whether these are the keys of a command that has no outcome yet."""
        return any(key in self._commands for key in keys)

    def has_planned(self, plan: str) -> bool:
        """Whether this is the text of the latest plan."""
        return bool(self.state.get("plan", (None, None))[1] == checksum(plan.strip()))

    def is_plan(self, keys: list[str]) -> bool:
        """Whether these are the keys of the latest plan."""
        return self.state.get("plan", (None,))[0] in keys

    def judge_plan(self, approved: bool) -> None:
        """What the person made of the latest plan."""
        self.amend(self.state.get("plan", [])[:1], {"approved": approved})

    def hold(self, key: str, words: object) -> None:
        """Keep words that a later record needs, for a while.

        A cursor holds no words, so until they are released each read of a `Log` starts at the top.
        """
        self._held[key] = self._placed + _HELD_FOR_EVENTS, words
        self.state["holding"] = True

    def held(self, key: str) -> Any:
        return self._held.get(key, (0, None))[1]

    def release(self, key: str) -> Any:
        """What was held under this key, or None."""
        if key not in self._held:
            return None
        _, words = self._held.pop(key)
        if not self._held:
            del self.state["holding"]
        return words

    def _next_key(self, slot: str) -> str:
        slot = slot or (str(self._count) if self._count else "")
        self._count += 1
        return f"{self.key}:{slot}" if slot else self.key

    def _place(self, event: Event) -> str:
        key, kind = event["key"], event.get("type")
        event["order"], event["at"] = self._order, times.normalize(self._time)
        self._order += 1
        self._placed += 1
        if self.inherited:
            event["inherited"] = True
        if self.retracted is not None:
            event["retracted"] = self.retracted
        if kind in ("prompt", "task") and not self.state.get("opened"):
            self.state["opened"] = True
            if harness.is_programs_opening(event["text"]):
                self.describe({"made_by": "program"})
        if self._held:
            for old in [old for old, (until, _) in self._held.items() if until < self._placed]:
                self.release(old)
        if kind in ("command", "edit", "tool", "plan"):
            self.state["has_called"] = True
        if kind == "plan":
            self.state["plan"] = [key, checksum(event["text"].strip())]
        elif kind == "command":
            self._await_outcome(key, event["text"])
        self._send(event)
        return key

    def _await_outcome(self, key: str, command: str) -> None:
        self._commands.append(key)
        if len(self._commands) > _MAX_OPEN_COMMANDS:
            self._piped.pop(self._commands.pop(0), None)
        if piped := pipes.kind_of(command):
            self._piped[key] = piped
        if commits.may_commit(command):
            self.hold(key, command)

    def _close(self, key: str) -> None:
        self.release(key)
        self._piped.pop(key, None)
        if key in self._commands:
            self._commands.remove(key)

    def _find_commits(self, key: str, output: str) -> None:
        command = self.held(key)
        if isinstance(command, str):
            for commit, subject in commits.made(command, output).items():
                self.add_to(key, commit[:7], {"type": "commit", "hash": commit, "text": subject})

    def _send(self, event: Event) -> None:
        if self.muted:
            return
        if self._unsent:
            self.announce()
        if self.hidden:
            event = {"key": event["key"], "superseded": True}
        self.sink.event(self.session_id, event)
