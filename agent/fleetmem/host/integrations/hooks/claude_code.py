"""Claude Code. Text in a reply to `Stop` would force another model turn, so none is given."""

from __future__ import annotations

import re

from fleetmem.host.integrations.contract import Call, Failure, Payload
from fleetmem.host.integrations.hooks.common import (
    lifecycle,
    nested_decision,
    nested_reply,
    text_at,
    with_command,
    with_failure,
    with_prompt,
)

INJECTING = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure")
BEFORE_COMMAND = ("PreToolUse",)
CAN_ASK = True
reply, decide = nested_reply, nested_decision


def parse(event: str, payload: Payload) -> Call:
    call = lifecycle(event, payload)
    if event in BEFORE_COMMAND:
        return with_command(call, payload, "Bash")
    if event == "UserPromptSubmit":
        return with_prompt(call, text_at(payload, "prompt"))
    if event == "PostToolUseFailure":
        return with_failure(call, _failure(payload))
    return call


def _failure(payload: Payload) -> Failure | None:
    if payload.get("tool_name") != "Bash" or payload.get("is_interrupt") is True:
        return None
    command, error = text_at(payload, "tool_input", "command"), text_at(payload, "error")
    code = re.match(r"Exit code (\d{1,10})\b", error)
    return Failure(command, error[code.end() :], int(code[1])) if code else Failure(command, error)
