"""Cursor. Its prompt hook takes no text, so a start packet that is due goes with a command."""

from __future__ import annotations

import re
from typing import Any

from fleetmem.host.integrations.contract import COMPACTED, START, STEP, STOP, Call, Failure, Payload
from fleetmem.host.integrations.hooks.common import (
    decoded,
    list_at,
    number_at,
    session,
    text_at,
    with_command,
    with_failure,
    with_prompt,
)

INJECTING = ("sessionStart", "postToolUse", "postToolUseFailure")
# We wire none, since no neutral reply is documented. Cursor calls this one from Claude Code's.
BEFORE_COMMAND = ("preToolUse",)
CAN_ASK = False

_MOMENTS = {
    "sessionStart": (START,),
    "preCompact": (COMPACTED,),
    "stop": (STOP,),
    "sessionEnd": (STOP,),
}


def parse(event: str, payload: Payload) -> Call:
    session_id = text_at(payload, "conversation_id") or text_at(payload, "session_id")
    call = session(session_id, *(list_at(payload, "workspace_roots") or [payload.get("cwd")]))
    if event in BEFORE_COMMAND:
        return with_command(call, payload, "Shell")
    if event == "beforeSubmitPrompt":
        return with_prompt(call, text_at(payload, "prompt"))
    if event in ("postToolUse", "postToolUseFailure"):
        call = with_failure(with_command(call, payload, "Shell"), _failure(payload))
        return call._replace(moments=(STEP, *call.moments))
    return call._replace(moments=_MOMENTS.get(event, ()))


def reply(event: str, text: str) -> dict[str, Any]:
    return {"additional_context": text} if text else {}


def decide(event: str, decision: str, reason: str) -> dict[str, Any]:
    return {"permission": decision, "user_message": reason, "agent_message": reason}


def _failure(payload: Payload) -> Failure | None:
    was_stopped = payload.get("is_interrupt") or payload.get("failure_type") == "permission_denied"
    if payload.get("tool_name") != "Shell" or was_stopped:
        return None
    command = text_at(payload, "tool_input", "command")
    if error := text_at(payload, "error_message"):
        named = re.match(r"(?i)(?:command failed with )?exit code:? (\d{1,10})\b[.:]?", error)
        if named is None:
            return Failure(command, error)
        return Failure(command, error[named.end() :], int(named[1]))
    result = decoded(payload.get("tool_output"))
    code = number_at(result, "exitCode")
    streams = filter(None, (text_at(result, name) for name in ("stdout", "stderr")))
    return Failure(command, text_at(result, "output") or "\n".join(streams), code) if code else None
