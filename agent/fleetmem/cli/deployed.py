"""Reaches an aggregator that the rollout put on this machine, from outside its container or venv.

Its libraries and settings are only in there, and the files that a person names are only out here.
"""

from __future__ import annotations

import importlib
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, Callable, TypeVar, cast

from fleetmem.core import control, wire
from fleetmem.core.errors import FleetmemError
from fleetmem.core.faults import explain_fault
from fleetmem.core.home import runs_as, server_path

_T = TypeVar("_T")


def is_elsewhere() -> bool:
    return not runs_as() and control.is_rolled_out()


def call(function: Callable[..., _T], **arguments: object) -> _T:
    """Call a module's function where the aggregator is. Arguments and result must suit JSON."""
    if not is_elsewhere():
        return function(**arguments)
    import subprocess

    done = subprocess.run(
        [server_path("bin/python"), "-m", __name__],
        input=json.dumps([function.__module__, function.__name__, arguments]).encode(),
        capture_output=True,
    )
    if done.returncode or not done.stdout:
        said = done.stderr.decode(errors="replace").strip()
        raise FleetmemError(f"The aggregator could not be asked:\n{said}", "Run the rollout again.")
    reply = json.loads(done.stdout.splitlines()[-1])
    wire.raise_refusal(reply)
    return cast(_T, reply["result"])


def run(*arguments: str, stdin: IO[bytes] | None = None, stdout: IO[bytes] | None = None) -> None:
    """Run a command there. If it fails, it has said why, and this program exits too."""
    import subprocess

    command = [server_path("bin/fleetmem"), *arguments]
    if code := subprocess.call(command, stdin=stdin or subprocess.DEVNULL, stdout=stdout):
        sys.exit(code)


@contextmanager
def stopped() -> Iterator[None]:
    _control("stop")
    try:
        yield
    finally:
        _control("start")


def require_outside_container(path: str) -> None:
    """Refuse a place that would be lost with the container, or that cannot be written."""
    if runs_as() != "container":
        return
    folder = os.path.realpath(path)
    while not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    if os.statvfs(folder).f_flag & os.ST_RDONLY or os.stat(folder).st_dev == os.stat("/tmp").st_dev:
        raise FleetmemError(
            f"{path} is inside the container, not on the machine.",
            "Name a folder that is mounted in it, or - for standard output.",
        )


def _control(action: str) -> None:
    import subprocess

    done = subprocess.run([server_path("bin/control"), action], capture_output=True, text=True)
    if done.returncode:
        raise FleetmemError(
            f"The aggregator did not {action}: {done.stderr.strip()}", "Run the rollout again."
        )


def _answer(module: str, name: str, arguments: dict[str, Any]) -> wire.Message:
    try:
        return {"result": getattr(importlib.import_module(module), name)(**arguments)}
    except Exception as error:
        failure = explain_fault(error)
        if failure is None:
            raise
        return wire.refusal(failure)


if __name__ == "__main__":
    print(json.dumps(_answer(*json.load(sys.stdin))))
