"""OpenCode, through our plugin (`texts/opencode-plugin.js`).

From version 1, a payload is a plugin hook's `{"input", "output"}`, or a bus event. From version 2,
it is the fields that the plugin picks. Both come with the project's `directory`.
"""

from __future__ import annotations

from fleetmem.host.integrations.contract import COMPACTED, START, STOP, Call, Failure, Payload
from fleetmem.host.integrations.hooks.common import (
    dig,
    flat_decision,
    flat_reply,
    list_at,
    number_at,
    reaching,
    session,
    text_at,
    with_failure,
    with_prompt,
)

INJECTING = (
    "chat.message",
    "experimental.chat.system.transform",
    "tool.execute.after",
    "session.prompt",
    "execute.after",
)
BEFORE_COMMAND = ("tool.execute.before", "execute.before")
CAN_ASK = False
reply, decide = flat_reply, flat_decision

_MOMENTS = {
    "chat.message": (START,),
    "experimental.chat.system.transform": (START,),
    "session.compacted": (COMPACTED,),
    "session.idle": (STOP,),
    "session.prompt": (START,),
    "session.compaction.ended": (COMPACTED,),
    "session.execution.succeeded": (STOP,),
    "session.execution.failed": (STOP,),
    "session.execution.interrupted": (STOP,),
}


def parse(event: str, payload: Payload) -> Call:
    name = text_at(payload, "type") if event == "event" else event.removeprefix("event.")
    session_id = (
        text_at(payload, "sessionID")
        or text_at(payload, "input", "sessionID")
        or text_at(payload, "properties", "sessionID")
    )
    call = session(session_id, payload.get("directory"))._replace(moments=_MOMENTS.get(name, ()))
    if name == "tool.execute.before" and dig(payload, "input", "tool") == "bash":
        return call._replace(command=text_at(payload, "output", "args", "command"))
    if name == "execute.before":
        return call._replace(command=text_at(payload, "input", "command"))
    if name == "chat.message":
        parts = list_at(payload, "output", "parts")
        typed = [p for p in parts if dig(p, "type") == "text" and not dig(p, "synthetic")]
        return with_prompt(call, "\n".join(text_at(part, "text") for part in typed))
    if name == "tool.execute.after" and dig(payload, "input", "tool") == "bash":
        call = reaching(call, text_at(payload, "input", "args", "command"))
        return with_failure(call, _failure(payload))
    if name == "session.prompt" and not dig(payload, "metadata", "schedule"):
        return with_prompt(call, text_at(payload, "text"))
    if name == "execute.after":
        command, output = text_at(payload, "input", "command"), text_at(payload, "output", "output")
        code = number_at(payload, "output", "exit")
        return with_failure(
            reaching(call, command), Failure(command, output, code) if code else None
        )
    return call


def _failure(payload: Payload) -> Failure | None:
    code = number_at(payload, "output", "metadata", "exit")
    if not code:
        return None
    # Other plugins append to `output`; the copy in `metadata` stays clean.
    output = text_at(payload, "output", "metadata", "output") or text_at(
        payload, "output", "output"
    )
    return Failure(text_at(payload, "input", "args", "command"), output, code)
