"""When each agent's hook last fired, and the errors that it had to swallow, for `doctor`."""

from __future__ import annotations

import time
from typing import Any

from fleetmem.core import files
from fleetmem.core.home import host_path

_MESSAGE_CHARS = 500


def read() -> dict[str, dict[str, Any]]:
    """By agent: `fired_at`, `event`, and `errors`, which maps an event to `at` and `message`."""
    names = [name for name in files.list_folder(host_path("hooks")) if name.endswith(".json")]
    records = {name[:-5]: files.read_record(host_path("hooks", name)) for name in names}
    return {agent: record for agent, record in records.items() if "fired_at" in record}


def record(agent: str, event: str, error: str | None) -> None:
    """An event's error stands until that event next succeeds."""
    path = host_path("hooks", f"{agent}.json")
    known = files.read_record(path).get("errors")
    errors = known if isinstance(known, dict) else {}
    errors.pop(event, None)
    if error is not None:
        errors[event] = {"at": now(), "message": error}
    files.write_record(path, {"fired_at": now(), "event": event, "errors": errors}, durable=False)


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
