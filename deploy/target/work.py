"""What a step reports its changes to, and what tells it whether to make them."""

from __future__ import annotations

import importlib
import os
import shlex
import subprocess
from typing import Any

from fleetmem.core import files
from fleetmem.core.errors import FleetmemError
from fleetmem.core.faults import explain_fault
from fleetmem.host.triggers import schedule

_LINES_SHOWN = 25


class Work:
    def __init__(self, dry_run: bool, upload: str) -> None:
        self.dry_run = dry_run
        self.upload = upload  # the folder of what came with this call
        self.changes: list[str] = []
        self.warnings: list[str] = []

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
    return {"changes": work.changes, "warnings": work.warnings, **outcome}


def attempt(*argv: str, **options: Any) -> subprocess.CompletedProcess[str]:
    """For programs that may run long, such as a build or a first sync."""
    try:
        return subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", **options
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(argv, 127, "", str(error))


def require(*argv: str, remedy: str = "", **options: Any) -> str:
    done = attempt(*argv, **options)
    if done.returncode:
        name = shlex.join([os.path.basename(argv[0]), *argv[1:4]])
        raise FleetmemError(f"`{name}` failed:\n{last_lines(done)}\n", remedy)
    return done.stdout


def last_lines(done: subprocess.CompletedProcess[str]) -> str:
    streams = (text.strip().splitlines()[-_LINES_SHOWN:] for text in (done.stdout, done.stderr))
    return "\n".join(line for lines in streams for line in lines)
