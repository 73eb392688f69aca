"""When each agent's hook last fired, its last turns, and the errors that it had to swallow."""

from __future__ import annotations

import time
from typing import Any

from fleetmem.core import files
from fleetmem.core.home import host_path

_MESSAGE_CHARS = 500
_TURNS_KEPT = 12


class Turn:
    """Not a NamedTuple, which takes too long to define for the hook before a command."""

    def __init__(self, session: str, transcript: str | None, has_ended: bool) -> None:
        self.session, self.has_ended = session, has_ended
        self.transcript = transcript  # empty if the agent names none; None if it keeps none


def read() -> dict[str, dict[str, Any]]:
    """By agent: `fired_at`, `event`, and `errors`, which maps an event to `at` and `message`."""
    names = [name for name in files.list_folder(host_path("hooks")) if name.endswith(".json")]
    records = {name[:-5]: files.read_record(host_path("hooks", name)) for name in names}
    return {agent: record for agent, record in records.items() if "fired_at" in record}


def turns(agent: str) -> list[dict[str, Any]]:
    """Oldest first: the fields of `Turn`, and `at`, the Unix time when it began."""
    return _turns_in(files.read_record(host_path("hooks", f"{agent}.json")))


def record(agent: str, event: str, error: str | None, turn: Turn | None = None) -> None:
    """An event's error stands until that event next succeeds."""
    path = host_path("hooks", f"{agent}.json")
    before = files.read_record(path)
    known, last_turns = before.get("errors"), _turns_in(before)
    errors = known if isinstance(known, dict) else {}
    errors.pop(event, None)
    if error is not None:
        errors[event] = {"at": now(), "message": error}
    if turn:
        _follow(last_turns, turn)
    after = {"fired_at": now(), "event": event, "errors": errors, "turns": last_turns}
    files.write_record(path, after, durable=False)


def record_error(agent: str, event: str, error: str | None) -> None:
    """For a hook that runs too often to write each time, and says nothing of a turn."""
    errors = files.read_record(host_path("hooks", f"{agent}.json")).get("errors")
    if error is not None or (isinstance(errors, dict) and event in errors):
        record(agent, event, error)


def _turns_in(record: dict[str, Any]) -> list[dict[str, Any]]:
    listed = record.get("turns")
    whole = {"at", "session", "transcript", "has_ended"}
    found = listed if isinstance(listed, list) else ()
    return [turn for turn in found if isinstance(turn, dict) and turn.keys() >= whole]


def _follow(last_turns: list[dict[str, Any]], turn: Turn) -> None:
    """A prompt during a turn is part of it, and an end that is told twice is one."""
    latest = next((each for each in reversed(last_turns) if each["session"] == turn.session), None)
    if latest and (turn.has_ended or not latest["has_ended"]):
        latest.update(vars(turn), transcript=turn.transcript or latest["transcript"])
    else:
        last_turns[:] = [*last_turns[1 - _TURNS_KEPT :], {"at": time.time(), **vars(turn)}]


def now() -> str:
    """As `core.times.now`, whose imports would cost a hook a millisecond or two."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def describe(error: Exception) -> str:
    """A bug's own message may quote the prompt, so only its kind and its place are kept."""
    from fleetmem.core.faults import explain_fault
    from fleetmem.core.redaction import Redactor

    if fault := explain_fault(error):
        return Redactor().redact(str(fault))[:_MESSAGE_CHARS]
    place = ""
    frame = error.__traceback__
    while frame:
        place = f" in {frame.tb_frame.f_globals.get('__name__')}, line {frame.tb_lineno}"
        frame = frame.tb_next
    return f"{type(error).__name__}{place}. Run `fleetmem install`; if it persists, report a bug."
