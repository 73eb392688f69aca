"""Whether the copy of the vault that hooks recall from is there, searchable and recent."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from fleetmem.core.durations import spoken
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import host_path
from fleetmem.core.probe_result import Result, fail, ok, skipped, warn
from fleetmem.core.untrusted_json import UntrustedJson
from fleetmem.host.checks.contract import Context
from fleetmem.host.checks.observe import Observation


def observe(observation: Observation) -> dict[str, Any]:
    from fleetmem.core.index import NoteIndex

    path, folder = host_path("index.db"), host_path("replica")
    try:
        with NoteIndex(path, readonly=True) as index:
            needed, searchable = [path, folder] if index.paths() else [path], index.searchable
        faults = [f"{name} is missing." for name in needed if not os.path.exists(name)]
    except FleetmemError as error:
        faults, searchable = [error.cause], False
    if faults:
        observation.do_not_reuse()
    elif not searchable:
        observation.watch(path)
    return {"fault": " ".join(faults), "searchable": searchable}


def judge(observed: UntrustedJson, context: Context) -> Iterator[Result]:
    pulled_at = context.report.record("last_sync").time("succeeded_at")
    age = context.now - (pulled_at or context.now)
    refresh = f"{context.run('sync')}."
    if pulled_at is None:
        yield skipped("replica", "The first sync makes it.")
    elif fault := observed.text("fault"):
        yield fail("replica", fault, "Hooks have notes to recall from.", refresh)
    elif observed.flag("searchable") is False:
        remedy = (
            f"Install a Python whose SQLite has FTS5 {context.where}, and run `fleetmem install` "
            f"with it, from a checkout.{context.then('sync')}"
        )
        yield warn("replica", "Sessions cannot be searched.", "SQLite has FTS5.", remedy)
    elif age > context.patience:
        expected = f"At most {spoken(context.patience)}."
        yield warn("replica", f"It is {spoken(age)} old.", expected, refresh)
    else:
        yield ok("replica", f"It is {spoken(age)} old.")
