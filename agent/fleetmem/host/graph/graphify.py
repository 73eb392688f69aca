"""Finds and runs Graphify, in the mode that uses no model."""

from __future__ import annotations

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

from fleetmem.core.errors import FleetmemError

HOW_TO_GET = (
    "Get it with `uv tool install graphifyy` or `pipx install graphifyy`"
    " (two y's; it needs Python 3.11.5 or later)."
)
BUILD_SECONDS = 900
_VERSION_SECONDS = 30
# No API key is passed on, so it has no hosted model to call.
_VARIABLES_PASSED = ("PATH", "HOME", "LANG", "LC_ALL", "TMPDIR", "GRAPHIFY_MAX_WORKERS")


def find() -> str | None:
    """An agent may start us with a PATH that lacks the folder where uv and pipx put programs."""
    usual = [os.path.expanduser("~/.local/bin"), os.path.dirname(sys.executable)]
    folders = [folder for folder in os.get_exec_path() + usual if os.path.isabs(folder)]
    return shutil.which("graphify", path=os.pathsep.join(folders))


def require() -> str:
    program = find()
    if program is None:
        raise FleetmemError("The code graph needs Graphify, which is not installed.", HOW_TO_GET)
    return program


def version(program: str) -> str | None:
    try:
        number = re.search(r"graphify (\d\S{0,30})", _run([program, "--version"], _VERSION_SECONDS))
    except FleetmemError:
        return None
    return number[1] if number else None


def build(program: str, root: str, folder: str) -> None:
    """Writes only to `folder`. Without --force, deleted code would stay in the graph."""
    _run([program, "update", root, "--force", "--no-cluster"], BUILD_SECONDS, GRAPHIFY_OUT=folder)


def _run(command: list[str], seconds: float, **variables: str) -> str:
    environ = {name: os.environ[name] for name in _VARIABLES_PASSED if name in os.environ}
    # Any command of Graphify's would otherwise rewrite its skills in the agents' folders.
    environ.update(variables, GRAPHIFY_NO_AUTO_REFRESH="1", GRAPHIFY_NO_TIPS="1", PYTHONUTF8="1")
    try:
        process = subprocess.Popen(
            command,
            cwd="/",
            env=environ,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    except OSError as error:
        raise FleetmemError(f"{command[0]} does not start: {error.strerror}.", HOW_TO_GET) from None
    with process:
        try:
            printed = process.communicate(timeout=seconds)[0].decode(errors="replace")
        except subprocess.TimeoutExpired:
            raise FleetmemError(
                f"Graphify was stopped after {seconds:g} seconds.",
                "List large or generated folders in .graphifyignore, and try again.",
            ) from None
        finally:
            if process.returncode is None:  # its workers must end too
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        last_lines = " ".join(" ".join(printed.splitlines()[-3:]).split())[-600:]
        raise FleetmemError(
            f"Graphify failed (exit {process.returncode}): {last_lines}",
            "Check that the folder holds source code, and that graphifyy is up to date.",
        )
    return printed
