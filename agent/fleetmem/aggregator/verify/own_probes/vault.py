"""Whether the vault is mounted and writable, and its notes keep up with the store."""

from __future__ import annotations

import os
import shlex
from typing import NamedTuple

from fleetmem.aggregator.service import Aggregator
from fleetmem.core import vault_paths
from fleetmem.core.durations import MINUTE, spoken
from fleetmem.core.errors import FleetmemError
from fleetmem.host.checks.result import Result, fail, ok

NAME = "vault"
_PATIENCE_SECONDS = 30 * MINUTE


class Found(NamedTuple):
    root: str
    lost: FleetmemError | None
    read_only: list[str]
    errors: list[str]
    waiting: int
    waiting_since: float | None


def observe(aggregator: Aggregator, thorough: bool) -> Found:
    """It asks the system instead of writing a file, which a sync tool would carry everywhere."""
    vault, lost = aggregator.vault, None
    try:
        vault.require()
    except FleetmemError as error:
        lost = error
    folders = [vault.root / name for name in ("", vault_paths.META, *vault.layout.generated)]
    read_only = [str(f) for f in folders if f.is_dir() and not os.access(f, os.W_OK | os.X_OK)]
    stale = aggregator.stale
    return Found(str(vault.root), lost, read_only, stale.errors(), *stale.backlog())


def judge(seen: Found, now: float) -> Result:
    age = now - (seen.waiting_since or now)
    waiting = f" {seen.waiting:,} note(s) wait, the oldest for {spoken(age)}." * bool(seen.waiting)
    if seen.lost:
        return fail(NAME, seen.lost.cause + waiting, "It is mounted.", seen.lost.remedy)
    if seen.read_only:
        folder = seen.read_only[0]
        remedy = f"Mount it for writing, or correct its owner: see `ls -ld {shlex.quote(folder)}`."
        return fail(NAME, f"{folder} cannot be written to.{waiting}", "It is writable.", remedy)
    if seen.errors:
        detail = f"{len(seen.errors):,} note(s) cannot be written. {seen.errors[0]}"
        remedy = "Remove that cause; the note is then written by itself."
        return fail(NAME, detail, "Every note is written.", remedy)
    if age > _PATIENCE_SECONDS:
        expected = f"None waits longer than {spoken(_PATIENCE_SECONDS)}."
        return fail(NAME, waiting.strip(), expected, "Run `fleetmem rebuild`; it names the cause.")
    return ok(NAME, f"{seen.root} is mounted and writable.{waiting}")
