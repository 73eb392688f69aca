"""Runs one step, and records the changes that it makes, or would make in a dry run."""

from __future__ import annotations

import importlib
from functools import partial
from typing import Any

from fleetmem.core import files
from fleetmem.core.faults import explain_fault
from fleetmem.host import programs
from fleetmem.host.triggers import schedule

# A build or a first sync may run long, and needs the login's own environment.
attempt = partial(programs.attempt, env=None, timeout=None, errors="replace")
require = partial(programs.require, env=None, timeout=None, errors="replace")


class Work:
    def __init__(self, dry_run: bool, upload: str) -> None:
        self.dry_run = dry_run
        self.upload = upload  # the folder of what came with this call
        self.changes: list[str] = []
        self.warnings: list[str] = []
        self.announcements: list[str] = []

    def announce(self, text: str) -> None:
        """Say what the admin should see before agreeing to the run."""
        self.announcements.append(text)

    def will(self, change: str) -> bool:
        """Record a change that is needed. Returns whether to make it."""
        self.changes.append(change)
        return not self.dry_run

    def put(self, path: str, data: bytes, mode: int = 0o600) -> None:
        if files.read_bytes(path) != data and self.will(f"write {path}"):
            files.write_atomic(path, data, mode)


def perform(call: dict[str, Any], upload: str) -> dict[str, Any]:
    schedule.enter_environment(call["environment"])
    module, _, function = call["step"].rpartition(".")
    step = getattr(importlib.import_module(f"deploy.target.{module}"), function)
    work = Work(call["dry_run"], upload)
    try:
        outcome = {"result": step(work, **call["arguments"])}
    except Exception as error:
        failure = explain_fault(error)
        if failure is None:
            raise
        outcome = {"cause": failure.cause, "remedy": failure.remedy}
    said = {"warnings": work.warnings, "announcements": work.announcements}
    return {"changes": work.changes, **said, **outcome}
