"""Qwen Code. Its prompt hook fires again, with no prompt, after every tool result."""

from __future__ import annotations

from fleetmem.host.integrations.contract import Call, Failure, Payload
from fleetmem.host.integrations.hooks.common import (
    lifecycle,
    nested_decision,
    nested_reply,
    shell_report,
    text_at,
    with_command,
    with_failure,
    with_prompt,
)

INJECTING = ("SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure")
BEFORE_COMMAND = ("PreToolUse",)
CAN_ASK = True
reply, decide = nested_reply, nested_decision


def parse(event: str, payload: Payload) -> Call:
    call = lifecycle(event, payload)
    if event in BEFORE_COMMAND:
        return with_command(call, payload, "run_shell_command")
    if event == "UserPromptSubmit":
        # `prompt` alone may be another tool's stop hook speaking.
        return with_prompt(call, text_at(payload, "submitted_prompt"))
    if event in ("PostToolUse", "PostToolUseFailure"):  # it drops text from before a command
        call = with_command(call, payload, "run_shell_command")
    if event == "PostToolUseFailure":
        return with_failure(call, _failure(payload))
    return call


def _failure(payload: Payload) -> Failure | None:
    if payload.get("tool_name") != "run_shell_command" or payload.get("is_interrupt") is True:
        return None
    output, code = shell_report(text_at(payload, "error"))
    return Failure(text_at(payload, "tool_input", "command"), output, code)
