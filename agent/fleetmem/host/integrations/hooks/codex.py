"""Codex. It discards a reply with a key that it does not know, and gives hooks no exit code."""

from __future__ import annotations

import re

from fleetmem.host.integrations.contract import Call, Failure, Payload
from fleetmem.host.integrations.hooks.common import (
    dig,
    last_records,
    lifecycle,
    nested_decision,
    nested_reply,
    number_at,
    text_at,
    with_command,
    with_failure,
    with_prompt,
)

INJECTING = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse")
BEFORE_COMMAND = ("PreToolUse",)
CAN_ASK = False  # it takes that for a failed hook, and runs the command
reply, decide = nested_reply, nested_decision

_ERROR_LINE = (
    r"(?i)^(error( response.*)?|fatal|e|npm err)[:!]|^[\w.]+(error|exception): |^make.*\*\*\*"
    r"|: (no such file or directory|permission denied|(command )?not found|connection refused"
    r"|operation not permitted|address already in use|no space left on device)"
)
# What these print is usually another program's error, not their own.
_READERS = ("cat", "dmesg", "grep", "head", "journalctl", "less", "rg", "sed", "tail")


def parse(event: str, payload: Payload) -> Call:
    call = lifecycle(event, payload)
    if event in BEFORE_COMMAND:
        return with_command(call, payload, "Bash")
    if event == "UserPromptSubmit":
        return with_prompt(call, text_at(payload, "prompt"))
    if event == "PostToolUse" and payload.get("tool_name") == "Bash":
        return with_failure(call, _failure(payload))
    return call


def _failure(payload: Payload) -> Failure | None:
    command, output = text_at(payload, "tool_input", "command"), text_at(payload, "tool_response")
    code = _recorded_exit_code(payload)
    if code is not None:
        return Failure(command, output, code) if code else None
    return Failure(command, output, guessed=True) if _reads_as_error(command, output) else None


def _recorded_exit_code(payload: Payload) -> int | None:
    """The rollout has it, if Codex has written that far."""
    use_id = text_at(payload, "tool_use_id")
    for record in last_records(text_at(payload, "transcript_path"), use_id) if use_id else ():
        item = dig(record, "payload", "item")
        if text_at(item, "id") == use_id:
            return number_at(item, "exit_code")
    return None


def _reads_as_error(command: str, output: str) -> bool:
    lines = [line[:500] for line in output.strip().rsplit("\n", 3)[-3:]]
    words = command.split()
    if words and (words[0] in _READERS or "logs" in words):
        lines = [line for line in lines if line.startswith(f"{words[0]}: ")]
    return any(re.search(_ERROR_LINE, line) for line in lines)
