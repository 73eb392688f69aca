"""Whether the timer, the watch or the cron entry that starts syncs is active."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from fleetmem.core.durations import spoken
from fleetmem.host.checks.contract import Context
from fleetmem.host.checks.look import Look
from fleetmem.host.checks.result import Result, fail, ok
from fleetmem.host.checks.seen import Seen


def observe(look: Look) -> dict[str, Any]:
    from fleetmem.host import triggers
    from fleetmem.host.triggers import schedule

    look.watch(schedule.path())
    status = triggers.status()
    if status.kind and status.problem:
        look.again_next_time()
    return status._asdict()


def judge(seen: Seen, context: Context) -> Iterator[Result]:
    kind = seen.text("kind", 20)
    if not kind:
        yield ok("triggers", "None were installed: `fleetmem up`, hooks or you start the syncs.")
    elif kind == "none":
        yield ok("triggers", "Your own scheduler starts the syncs.")
    elif seen.text("problem"):
        remedy = f"Run `{seen.text('remedy')}` {context.where}."
        yield fail("triggers", seen.text("problem"), f"{kind} starts syncs unattended.", remedy)
    else:
        yield ok("triggers", f"{kind} starts a sync every {spoken(seen.count('interval'))}.")
