"""Answers the hook before a shell command. It runs before every one, so it loads very little."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress

from fleetmem.core.guards.guard import Guard, likely
from fleetmem.host.integrations import hooks
from fleetmem.host.integrations.contract import ASK, COMMAND, DENY, Call
from fleetmem.host.memory import guards
from fleetmem.host.recall import health

_MOST_SHOWN = 3
_LESSON_CHARS = 600


def answer(agent: str, event: str, payload: object, say: Callable[..., object]) -> None:
    """Calls `say` once, with a guard's reason and decision, a briefing, or nothing."""
    reason, decision, error = "", "", None
    try:
        call = hooks.parse(agent, event, payload)
        if found := _stopping(call):
            decision = ASK if found[0].asks and hooks.can_ask(agent) else DENY
            reason = _reason(found, decision)
        elif (
            COMMAND in call.moments
            and hooks.size_cap(agent, event)
            and _is_briefing_due(agent, call)
        ):
            from fleetmem.host.recall.hook import Hook

            Hook(agent, event).answer(payload, say)
            return
    except Exception as fault:
        error = health.describe(fault)
    say(reason, decision)
    with suppress(OSError):
        health.record_error(agent, event, error)


def _is_briefing_due(agent: str, call: Call) -> bool:
    """Most commands over ssh are not a session's first, and should cost as little as any other."""
    from fleetmem.host.recall import reached

    return bool(call.session_id and reached.unbriefed(call.command, agent, call.session_id))


def _stopping(call: Call) -> list[Guard]:
    candidates = likely(guards.load(), call.command)
    if not candidates:
        return []
    from fleetmem.core.guards.stopping import stopping

    host, known = guards.machines()
    if any(guard.machine for guard in candidates):
        from fleetmem.host import ssh_config

        known = ssh_config.with_aliases(known)
    host = host or os.uname().nodename
    project = _project(call) if any(guard.project for guard in candidates) else None
    return stopping(candidates, call.command, host, project, known, os.path.expanduser("~"))


def _project(call: Call) -> str | None:
    from fleetmem.host import settings
    from fleetmem.host.recall import local

    return local.project_of(call.workspaces, settings.load())


def _reason(found: list[Guard], decision: str) -> str:
    from fleetmem.core.session import shorten
    from fleetmem.host.harness import GUARD_OPENING
    from fleetmem.host.recall.packet import CLOSING, harmless

    lines = [GUARD_OPENING]
    for guard in found[:_MOST_SHOWN]:
        where = f" on {guard.machine}" if guard.machine else ""
        source = f"guard `{guard.pattern}`{where}, {guard.item_id}"
        lines.append("- " + harmless(f"{shorten(guard.lesson, _LESSON_CHARS)} ({source})"))
    if decision == ASK:
        lines.append("It runs only if the user agrees.")
    else:
        lines.append("Nothing was run. Do not work around this: tell the user, who can run it.")
    return "\n".join([*lines, CLOSING])
