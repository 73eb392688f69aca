"""Gemini CLI. Text from its start hook makes it lose a `-p` prompt, so a prompt is a start too."""

from __future__ import annotations

from typing import Any

from fleetmem.host.integrations.contract import COMPACTED, START, STOP, Call, Failure, Payload
from fleetmem.host.integrations.hooks.common import (
    lifecycle,
    nested_reply,
    shell_report,
    text_at,
    with_command,
    with_failure,
    with_prompt,
)

INJECTING = ("SessionStart", "BeforeAgent", "AfterTool")
BEFORE_COMMAND = ("BeforeTool",)
CAN_ASK = False  # with `-p` it would wait for an answer for ever, and a hook cannot tell
reply = nested_reply


def parse(event: str, payload: Payload) -> Call:
    call = lifecycle(event, payload)
    if event in BEFORE_COMMAND:
        return with_command(call, payload, "run_shell_command")
    if event == "BeforeAgent":
        return with_prompt(call._replace(moments=(START,)), text_at(payload, "prompt"))
    if event == "AfterTool" and payload.get("tool_name") == "run_shell_command":
        return with_failure(with_command(call, payload, "run_shell_command"), _failure(payload))
    if event == "AfterAgent":
        return call._replace(moments=(STOP,))
    # With the trigger "auto" it fires before every turn, whether or not anything is compressed.
    if event == "PreCompress" and payload.get("trigger") == "manual":
        return call._replace(moments=(COMPACTED,))
    return call


def decide(event: str, decision: str, reason: str) -> dict[str, Any]:
    return {"decision": decision, "reason": reason}


def _failure(payload: Payload) -> Failure | None:
    output, code = shell_report(text_at(payload, "tool_response", "llmContent"))
    # A success has no such line, so the command's own last line could pass for it.
    shown = text_at(payload, "tool_response", "returnDisplay").strip()
    if not code or shown == f"{output}\nExit Code: {code}".strip():
        return None
    return Failure(text_at(payload, "tool_input", "command"), output, code)
