"""GitHub Copilot CLI. A failed command is a successful tool call that names its exit code."""

from __future__ import annotations

import re

from fleetmem.host.integrations.contract import COMPACTED, START, STOP, Call, Failure, Payload
from fleetmem.host.integrations.hooks.common import (
    decoded,
    flat_decision,
    flat_reply,
    reaching,
    session,
    text_at,
    with_failure,
    with_prompt,
)

INJECTING = ("sessionStart", "userPromptSubmitted", "postToolUse", "postToolUseFailure")
BEFORE_COMMAND = ("preToolUse",)
CAN_ASK = True
reply, decide = flat_reply, flat_decision

_MOMENTS = {
    "sessionStart": (START,),
    "preCompact": (COMPACTED,),
    "agentStop": (STOP,),
    "sessionEnd": (STOP,),
}


def parse(event: str, payload: Payload) -> Call:
    call = session(text_at(payload, "sessionId"), payload.get("cwd"))
    if event in BEFORE_COMMAND and payload.get("toolName") == "bash":
        return call._replace(command=text_at(decoded(payload.get("toolArgs")), "command"))
    if event == "userPromptSubmitted" and not payload.get("parentAgentId"):
        return with_prompt(call, text_at(payload, "prompt"))
    if event in ("postToolUse", "postToolUseFailure") and payload.get("toolName") == "bash":
        call = reaching(call, text_at(decoded(payload.get("toolArgs")), "command"))
        return with_failure(call, _failure(payload))
    return call._replace(moments=_MOMENTS.get(event, ()))


def _failure(payload: Payload) -> Failure | None:
    command = text_at(payload, "toolArgs", "command")
    if error := text_at(payload, "error"):
        return Failure(command, error)
    output, _, last = text_at(payload, "toolResult", "textResultForLlm").rstrip().rpartition("\n")
    code = re.fullmatch(r"<.* with exit code (\d{1,10})>", last)
    return Failure(command, output, int(code[1])) if code and int(code[1]) else None
