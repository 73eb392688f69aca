"""Pi, through our extension (`texts/pi-extension.js`), which adds `sessionId` and `cwd`."""

from __future__ import annotations

import re

from fleetmem.host.integrations.contract import COMPACTED, START, STOP, Call, Failure, Payload
from fleetmem.host.integrations.hooks.common import (
    flat_decision,
    flat_reply,
    reaching,
    session,
    text_at,
    with_failure,
    with_prompt,
)

INJECTING = ("input", "tool_result")
BEFORE_COMMAND = ("tool_call",)
CAN_ASK = True
reply, decide = flat_reply, flat_decision

_MOMENTS = {
    "input": (START,),
    "session_compact": (COMPACTED,),
    "session_tree": (COMPACTED,),  # what was given may be on the branch that was left
    "agent_end": (STOP,),
}


def parse(event: str, payload: Payload) -> Call:
    call = session(text_at(payload, "sessionId"), payload.get("cwd"))
    call = call._replace(moments=_MOMENTS.get(event, ()))
    if event in BEFORE_COMMAND:
        return call._replace(command=text_at(payload, "command"))
    if event == "input":
        return with_prompt(call, text_at(payload, "text"))
    if event == "tool_result":
        call = reaching(call, text_at(payload, "command"))
        output, _, status = text_at(payload, "output").rpartition("\n")
        if code := re.fullmatch(r"Command exited with code (-?\d{1,10})", status):
            return with_failure(call, Failure(text_at(payload, "command"), output, int(code[1])))
    return call
