"""Whether the timer, the watch or the cron entry that starts syncs is active."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from fleetmem.core.durations import spoken
from fleetmem.core.probe_result import Result, fail, ok
from fleetmem.core.untrusted_json import UntrustedJson
from fleetmem.host.checks.contract import Context
from fleetmem.host.checks.observe import Observation


def observe(observation: Observation) -> dict[str, Any]:
    from fleetmem.host import triggers
    from fleetmem.host.triggers import schedule

    observation.watch(schedule.path())
    status = triggers.status()
    if status.kind and status.problem:
        observation.do_not_reuse()
    return status._asdict()


def judge(observed: UntrustedJson, context: Context) -> Iterator[Result]:
    kind = observed.text("kind", 20)
    if not kind:
        yield ok("triggers", "None were installed: `fleetmem up`, hooks or you start the syncs.")
    elif kind == "none":
        yield ok("triggers", "Your own scheduler starts the syncs.")
    elif observed.text("problem"):
        remedy = f"Run `{observed.text('remedy')}` {context.where}."
        remedy += context.then() * (not observed.text("remedy").endswith("triggers install"))
        yield fail("triggers", observed.text("problem"), f"{kind} starts syncs unattended.", remedy)
    else:
        yield ok("triggers", f"{kind} starts a sync every {spoken(observed.count('interval'))}.")
