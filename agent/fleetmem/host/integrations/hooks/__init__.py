"""Hook payloads in, replies out. See `integrations.contract`."""

from __future__ import annotations

import json
import os
import select
import time
from typing import cast

from fleetmem.core.agents import AGENTS
from fleetmem.host.integrations.contract import Call, Dialect

DIALECTS = {agent.name: agent.module for agent in sorted(AGENTS)}

# Claude Code shows only a preview of more than 10,000 characters, and Codex cuts the middle out
# of about as many bytes. The others have no known limit, and get the same so as to behave alike.
TEXT_BYTES = 8_000
_ESCAPED_CHARACTERS = 8_800  # as a JSON string, which keeps the whole reply under 9,000
_CLOSING_TAG = "</fleetmem>"


def read_payload(descriptor: int, wait: float = 1.0) -> object:
    """The JSON value on `descriptor`, or None. Does not wait for a pipe that is held open."""
    deadline = time.monotonic() + wait
    data = bytearray()
    try:
        while (left := deadline - time.monotonic()) > 0:
            if not select.select([descriptor], [], [], left)[0]:
                break
            chunk = os.read(descriptor, 1 << 20)
            if not chunk:
                break
            data += chunk
            if chunk.rstrip().endswith(b"}") and (payload := _decode(data)) is not None:
                return payload
    except (OSError, ValueError):
        return None
    return _decode(data)


def caller(agent: str, event: str, payload: object) -> tuple[str, str]:
    """Who is calling, and its name for the event. Cursor also runs Claude Code's hooks."""
    marks = ("cursor_version", "workspace_roots")
    if agent != "claude-code" or not isinstance(payload, dict) or payload.keys().isdisjoint(marks):
        return agent, event
    is_prompt = event == "UserPromptSubmit"
    return "cursor-cli", "beforeSubmitPrompt" if is_prompt else event[:1].lower() + event[1:]


def parse(agent: str, event: str, payload: object) -> Call:
    dialect = _dialect(agent)
    if dialect is None:
        return Call()
    return dialect.parse(event, payload if isinstance(payload, dict) else {})


def transcript(payload: object) -> str | None:
    """The file that the agent says it writes to: empty if it does not say, None for no file."""
    fields = payload if isinstance(payload, dict) else {}
    path = fields.get("transcript_path", fields.get("transcriptPath", ""))
    if path is None:
        return None
    return path if isinstance(path, str) and path.isprintable() and len(path) < 4096 else ""


def size_cap(agent: str, event: str) -> int:
    """How many bytes of UTF-8 text this event can hand to the model."""
    dialect = _dialect(agent)
    return TEXT_BYTES if dialect and event in dialect.INJECTING else 0


def is_before_command(agent: str, event: str) -> bool:
    dialect = _dialect(agent)
    return dialect is not None and event in dialect.BEFORE_COMMAND


def can_ask(agent: str) -> bool:
    dialect = _dialect(agent)
    return dialect is not None and dialect.CAN_ASK


def reply(agent: str, event: str, text: str = "", decision: str = "") -> str:
    """What to print, as UTF-8. Text over the cap loses its last lines."""
    dialect = _dialect(agent)
    if dialect is None:
        return "{}"
    if decision:
        return json.dumps(dialect.decide(event, decision, _fit(text)), ensure_ascii=False)
    given = _fit(text) if event in dialect.INJECTING and text.strip() else ""
    return json.dumps(dialect.reply(event, given), ensure_ascii=False)


def _decode(data: bytearray) -> object:
    try:
        return json.loads(data.decode(errors="replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None


def _dialect(agent: str) -> Dialect | None:
    if agent not in DIALECTS:
        return None
    return cast(Dialect, __import__(f"{__name__}.{DIALECTS[agent]}", fromlist=["parse"]))


def _fits(text: str) -> bool:
    escaped = json.dumps(text, ensure_ascii=False)
    return len(text.encode()) <= TEXT_BYTES and len(escaped) <= _ESCAPED_CHARACTERS


def _fit(text: str) -> str:
    text = text.encode(errors="replace").decode()  # a lone surrogate could not be printed
    if _fits(text):
        return text
    # Without its closing tag our own text would be collected again.
    ending = "\n(cut to fit)" + (f"\n{_CLOSING_TAG}" if _CLOSING_TAG in text else "")
    body = text[:TEXT_BYTES]
    while True:
        line_end = body.rfind("\n")
        body = body[: line_end if line_end > len(body) // 2 else len(body) * 9 // 10]
        if _fits(body + ending):
            return body + ending
