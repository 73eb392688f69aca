"""Antigravity, from its hook guide. `SessionStart` is unreliable, so a prompt is a start too."""

from __future__ import annotations

from typing import Any

from fleetmem.host.integrations.contract import START, STOP, Call, Failure, Payload
from fleetmem.host.integrations.hooks.common import (
    dig,
    last_records,
    list_at,
    number_at,
    session,
    text_at,
    with_failure,
    with_prompt,
)

INJECTING = ("SessionStart", "PreInvocation")


def parse(event: str, payload: Payload) -> Call:
    call = session(text_at(payload, "conversationId"), *list_at(payload, "workspacePaths"))
    if event == "SessionStart":
        return call._replace(moments=(START,))
    # It fires before every model call, counting from 0 in each turn.
    if event == "PreInvocation" and not number_at(payload, "invocationNum"):
        return with_prompt(call._replace(moments=(START,)), _prompt(payload))
    if event == "PostToolUse" and (error := text_at(payload, "error")):
        command = text_at(payload, "toolCall", "args", "CommandLine")
        return with_failure(call, Failure(command, error))
    if event == "Stop" and payload.get("fullyIdle") is not False:
        return call._replace(moments=(STOP,))
    return call


def reply(event: str, text: str) -> dict[str, Any]:
    if event == "PreToolUse":
        return {"decision": "ask"}  # {} would block the tool, and "allow" would skip the user
    # An ephemeral message is forgotten after the turn, and an item is given only once.
    return {"injectSteps": [{"systemMessage": {"systemMessage": text}}]} if text else {}


def _prompt(payload: Payload) -> str:
    """Releases before 1.4.7 leave the prompt out of the payload."""
    text = text_at(payload, "lastUserInput") or _last_typed(text_at(payload, "transcriptPath"))
    _, wrapped, request = text.partition("<USER_REQUEST>")
    return request.rsplit("</USER_REQUEST>", 1)[0] if wrapped else text


def _last_typed(transcript: str) -> str:
    for step in last_records(transcript, "USER_INPUT"):
        if dig(step, "type") == "USER_INPUT" and dig(step, "source") != "USER_IMPLICIT":
            return text_at(step, "content")
    return ""
