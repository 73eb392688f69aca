"""Whether what was collected leaves the outbox."""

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
    from fleetmem.host.collector import outbox

    observation.watch(outbox.folder())
    return {**outbox.backlog()._asdict(), "folder": outbox.folder()}


def judge(observed: UntrustedJson, context: Context) -> Iterator[Result]:
    batches, refused = observed.count("batches"), observed.count("refused")
    age = context.now - (observed.time("oldest") or context.now)
    waiting = f"{batches:,} batch(es) wait in the outbox, the oldest for {spoken(age)}."
    if batches and age > context.patience:
        expected = f"None waits longer than {spoken(context.patience)}."
        yield fail("backlog", waiting, expected, f"{context.run('sync')}; it names the cause.")
    elif refused:
        detail = f"The aggregator refused records of {refused:,} batch(es)."
        kept = f"{shlex.quote(observed.text('folder') or 'outbox')}/*.refused"
        remedy = f"Read them, and delete them with `rm {kept}` {context.where}.{context.then()}"
        yield warn("backlog", detail, "It takes every record.", remedy)
    else:
        yield ok("backlog", waiting if batches else "The outbox is empty.")
