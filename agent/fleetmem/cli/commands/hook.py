"""Answer an agent's hook: fleetmem hook AGENT EVENT, with the agent's payload on stdin.

It exits 0 with a valid reply whatever is broken: to some agents, exit 2 rejects the user's prompt.
"""

from __future__ import annotations

import _thread  # `threading` costs a millisecond more
import gc
import os
import sys
from contextlib import suppress

DEADLINE_SECONDS = 1.7


def run_raw(argv: list[str]) -> int:
    if argv[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return 0
    gc.disable()  # the process is too short-lived to gain from collecting
    agent, event = [*argv, "", ""][:2]
    reply = _Reply(agent, event)
    running = _thread.allocate_lock()
    with running, suppress(Exception):
        _thread.start_new_thread(_give_up_when_late, (running, reply))
        from fleetmem.host.integrations import hooks

        if agent not in hooks.DIALECTS or not event:
            known = ", ".join(hooks.DIALECTS)
            print(f"fleetmem: give an agent ({known}) and its event's name.", file=sys.stderr)
        else:
            payload = hooks.read_payload(0)
            reply.agent, reply.event = hooks.caller(agent, event, payload)
            _answer(reply, payload)
    reply.say("")
    os._exit(0)  # everything is written and closed; tearing modules down would add a tenth


def _answer(reply: _Reply, payload: object) -> None:
    from fleetmem.host.integrations import hooks

    if hooks.is_before_command(reply.agent, reply.event):
        from fleetmem.host.recall import before_command

        before_command.answer(reply.agent, reply.event, payload, reply.say)
    else:
        from fleetmem.host.recall.hook import Hook

        Hook(reply.agent, reply.event).answer(payload, reply.say)


class _Reply:
    """Printed exactly once, by whichever thread comes first."""

    def __init__(self, agent: str, event: str) -> None:
        self.agent, self.event = agent, event
        self._turn = _thread.allocate_lock()
        self._said = False

    def say(self, text: str, decision: str = "") -> None:
        with self._turn:
            if self._said:
                return
            self._said = True
            try:
                from fleetmem.host.integrations import hooks

                data = hooks.reply(self.agent, self.event, text, decision).encode()
            except Exception:  # our own files are damaged
                data = b"{}"
            with suppress(OSError), open(1, "wb", closefd=False) as stdout:
                stdout.write(data + b"\n")


def _give_up_when_late(running: _thread.LockType, reply: _Reply) -> None:
    """A thread, since no signal handler runs while SQLite waits for a lock or a disk hangs."""
    if running.acquire(timeout=DEADLINE_SECONDS):
        return
    reply.say("")
    recorded = _thread.allocate_lock()
    recorded.acquire()
    _thread.start_new_thread(_record_lateness, (reply, recorded))
    recorded.acquire(timeout=0.1)
    os._exit(0)


def _record_lateness(reply: _Reply, recorded: _thread.LockType) -> None:
    with suppress(Exception):
        from fleetmem.host.recall import health

        health.record(
            reply.agent,
            reply.event,
            f"It gave up after {DEADLINE_SECONDS} s. Check the load and the disk of FLEETMEM_HOME.",
        )
    recorded.release()
