"""Whether what agents write to memory reaches the vault."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from typing import Any

from fleetmem.core.durations import spoken
from fleetmem.core.probe_result import Result, fail, ok, warn
from fleetmem.core.untrusted_json import UntrustedJson
from fleetmem.host.checks.contract import Context
from fleetmem.host.checks.observe import Observation


def observe(observation: Observation) -> dict[str, Any]:
    from fleetmem.host.memory import queue, status
    from fleetmem.host.replica.store import set_aside_root

    observation.watch(queue.folder(), set_aside_root())
    queued = status.of_queue()
    return {
        **queued,
        "refused": len(queued["refused"]),
        "set_aside": len(queued["set_aside"]),
        "rescued": len(queued["rescued"]),
        "set_aside_in": set_aside_root(),
    }


def judge(observed: UntrustedJson, context: Context) -> Iterator[Result]:
    count, refused, set_aside = map(observed.count, ("waiting", "refused", "set_aside"))
    age = context.now - (observed.time("oldest_waiting_at") or context.now)
    waiting = f"{count:,} change(s) to memory wait, the oldest for {spoken(age)}."
    if count and age > context.patience:
        expected = f"None waits longer than {spoken(context.patience)}."
        yield fail("changes", waiting, expected, f"{context.run('sync')}; it names the cause.")
    elif refused or set_aside:
        parts = [f"{refused:,} change(s) to memory were refused."] * bool(refused)
        parts += [f"{set_aside:,} edit(s) of the replica were set aside."] * bool(set_aside)
        remedy = f"{context.run('status')} to see them."
        if refused:
            remedy += (
                f" Delete the refused ones with `{context.command('status --drop-refused')}`;"
                " --retry-refused sends them again instead."
            )
        if set_aside:
            folder = shlex.quote(observed.text("set_aside_in"))
            how = f"with `rm -r {folder}`" if observed.text("set_aside_in") else "there"
            remedy += f" Make the edits in the vault, and delete the copies {how}."
        remedy += context.then()
        yield warn("changes", " ".join(parts), "Every change reaches the vault.", remedy)
    else:
        yield ok("changes", waiting if count else "No change to memory is waiting.")
