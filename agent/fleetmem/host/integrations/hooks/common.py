"""Reading payloads whose fields may be anything, and the shapes that several agents share."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from typing import Any

from fleetmem.core import touched
from fleetmem.host.integrations.contract import (
    COMMAND,
    COMPACTED,
    FAILURE,
    PROMPT,
    START,
    STOP,
    Call,
    Failure,
    Payload,
)

_TAIL_BYTES = 1 << 20


def dig(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: object, *keys: str) -> str:
    found = dig(value, *keys)
    return found if isinstance(found, str) else ""


def number_at(value: object, *keys: str) -> int | None:
    found = dig(value, *keys)
    return found if isinstance(found, int) and not isinstance(found, bool) else None


def list_at(value: object, *keys: str) -> list[object]:
    found = dig(value, *keys)
    return found if isinstance(found, list) else []


def decoded(value: object) -> object:
    """A field that may hold its JSON as text."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return None


def session(session_id: str, *folders: object) -> Call:
    roots = [f for f in folders if isinstance(f, str) and f.startswith("/") and "\0" not in f]
    return Call(session_id=session_id, workspaces=tuple(dict.fromkeys(roots)))


def with_prompt(call: Call, prompt: str) -> Call:
    """Only the person's own words count: no hook text, notice, or text of our commands."""
    from fleetmem.host import harness  # the hook before a command needs neither
    from fleetmem.host.integrations import own_commands

    for tag in ("hook_context", "fleetmem"):
        prompt = _without_spans(prompt, f"<{tag}>", f"</{tag}>")
    prompt = own_commands.as_typed(prompt) or harness.typed(prompt)
    if harness.handed_plan(prompt):
        return call._replace(moments=(*call.moments, PROMPT))
    return call._replace(moments=(*call.moments, PROMPT), prompt=prompt) if prompt else call


def with_failure(call: Call, failure: Failure | None) -> Call:
    if failure is None or not failure.command:
        return call
    return call._replace(
        moments=(*call.moments, FAILURE), failure=failure._replace(error=failure.error.strip())
    )


def with_command(call: Call, payload: Payload, tool: str) -> Call:
    """Before a call of the shell's tool, under the names that Claude Code set."""
    is_shell = payload.get("tool_name") == tool
    return reaching(call, text_at(payload, "tool_input", "command")) if is_shell else call


def reaching(call: Call, command: str) -> Call:
    moments = (*call.moments, COMMAND) if touched.may_connect(command) else call.moments
    return call._replace(command=command, moments=moments)


def lifecycle(event: str, payload: Payload) -> Call:
    """The session, and its start, compaction and stop, under the names that Claude Code set."""
    call = session(text_at(payload, "session_id"), payload.get("cwd"))
    if event == "SessionStart":
        fresh = payload.get("source") in ("compact", "clear")
        return call._replace(moments=(COMPACTED, START) if fresh else (START,))
    if event == "PostCompact":
        return call._replace(moments=(COMPACTED,))
    if event in ("Stop", "SessionEnd"):
        return call._replace(moments=(STOP,))
    return call


def shell_report(report: str) -> tuple[str, int | None]:
    """The output and the exit code in the shell tool's text of Gemini CLI and Qwen Code.

    Only the closing lines count, since the output itself may say "Exit Code: 1".
    """
    report = report.strip().removeprefix("<untrusted_context>").removesuffix("</untrusted_context>")
    lines = report.strip().split("\n")
    while lines and lines[-1].startswith(("Signal: ", "Background PIDs: ", "Process Group PGID: ")):
        lines.pop()
    code = re.fullmatch(r"Exit Code: (-?\d{1,10})", lines[-1]) if lines else None
    if code:
        lines.pop()
    body = "\n".join(lines).removesuffix("\nError: (none)")
    output = re.split(r"(?m)^Output: ", body, maxsplit=1)[-1]
    return output, int(code[1]) if code else None


def last_records(path: str, containing: str) -> Iterator[object]:
    """The records near the end of a JSONL transcript that hold a word, newest first."""
    try:
        if not os.path.isfile(path):
            return
        with open(path, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
            tail = file.read(_TAIL_BYTES).decode(errors="replace")
    except OSError:
        return
    for line in reversed(tail.split("\n")):
        if containing in line:
            try:
                yield json.loads(line)
            except (ValueError, RecursionError):
                continue


def nested_reply(event: str, text: str) -> dict[str, Any]:
    if not text:
        return {}
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def flat_reply(event: str, text: str) -> dict[str, Any]:
    return {"additionalContext": text} if text else {}


def nested_decision(event: str, decision: str, reason: str) -> dict[str, Any]:
    return {
        "hookSpecificOutput": {"hookEventName": event, **flat_decision(event, decision, reason)}
    }


def flat_decision(event: str, decision: str, reason: str) -> dict[str, Any]:
    return {"permissionDecision": decision, "permissionDecisionReason": reason}


def _without_spans(text: str, opening: str, closing: str) -> str:
    kept = []
    position = 0
    while (start := text.find(opening, position)) >= 0 and (end := text.find(closing, start)) >= 0:
        kept.append(text[position:start])
        position = end + len(closing)
    return "".join(kept) + text[position:]
