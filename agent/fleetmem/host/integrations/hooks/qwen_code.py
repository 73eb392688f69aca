"""Qwen Code. Its prompt hook fires again, with no prompt, after every tool result."""

from __future__ import annotations

from fleetmem.host.integrations.contract import Call, Failure, Payload
from fleetmem.host.integrations.hooks.common import (
    lifecycle,
    nested_reply,
    shell_report,
    text_at,
    with_failure,
    with_prompt,
)

INJECTING = ("SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure")
reply = nested_reply


def parse(event: str, payload: Payload) -> Call:
    call = lifecycle(event, payload)
    if event == "UserPromptSubmit":
        # `prompt` alone may be another tool's stop hook speaking.
        return with_prompt(call, text_at(payload, "submitted_prompt"))
    if event == "PostToolUseFailure":
        return with_failure(call, _failure(payload))
    return call


def _failure(payload: Payload) -> Failure | None:
    if payload.get("tool_name") != "run_shell_command" or payload.get("is_interrupt") is True:
        return None
    output, code = shell_report(text_at(payload, "error"))
    return Failure(text_at(payload, "tool_input", "command"), output, code)
