"""Runs a model's program for the nightly cycle: here, or for the aggregator through `remote`."""

from __future__ import annotations

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any, Callable, NamedTuple

from fleetmem.core.errors import FleetmemError
from fleetmem.host import settings

CLAUDE = "claude"
INERT_AT = "\N{FULLWIDTH COMMERCIAL AT}"
_MENTION = re.compile(r"(?<![A-Za-z0-9])@")
_MOST_BYTES = 2**20  # of a request, and of each of a program's outputs
_MOST_SECONDS = 3600
_MODEL_NAME = re.compile(r"\w[\w.:/@\[\]-]{0,200}")
# Where the programs install themselves. A service's PATH has none of these.
_USUAL_FOLDERS = ("~/.local/bin", "~/.claude/local", "~/bin", "/usr/local/bin", "/opt/homebrew/bin")


class Call(NamedTuple):
    """All that the aggregator may choose. The program and its flags are not among it."""

    system: str
    prompt: str
    schema: dict[str, Any]
    model: str
    seconds: float
    usd: float


_TYPES_OF_CALL = ((str,), (str,), (dict,), (str,), (int, float), (int, float))


class Ran(NamedTuple):
    code: int | None  # None if we ended it
    out: str
    err: str


def serve() -> int | None:
    """A `Call` on stdin; on stdout a `Ran`, or the cause and remedy of why nothing ran."""
    if not settings.load().runs_model:
        raise FleetmemError(
            "This host does not run the model.",
            "Set runs_model in the inventory, or run `fleetmem config runs_model true` here.",
        )
    call = _call_from(sys.stdin.read(_MOST_BYTES))
    try:
        print(json.dumps(run_claude(find(CLAUDE), call)._asdict()))
    except FleetmemError as error:
        print(json.dumps({"cause": error.cause, "remedy": error.remedy}))
    return None


def find(program: str) -> str:
    folders = [os.environ.get("PATH", os.defpath), *map(os.path.expanduser, _USUAL_FOLDERS)]
    found = shutil.which(os.path.expanduser(program), path=os.pathsep.join(folders))
    if found is None:
        raise FleetmemError(
            f"The program {program} was not found.",
            "Install it for the account that runs fleetmem, on its PATH or in ~/.local/bin.",
        )
    return os.path.abspath(found)


def run_claude(program: str, call: Call, stop: Callable[[], bool] = lambda: False) -> Ran:
    """No tools, hooks, rules or transcript. `--bare` would also leave out a subscription login."""
    arguments = [
        *(program, "-p", "--safe-mode", "--no-session-persistence", "--tools", ""),
        *("--output-format", "json", "--json-schema", json.dumps(call.schema)),
        f"--system-prompt={call.system}",
        f"--model={call.model}",
        f"--max-budget-usd={max(call.usd, 0.01):.2f}",
    ]
    with own_folder() as folder:
        return run(arguments, folder, without_mentions(call.prompt), call.seconds, stop)


def without_mentions(prompt: str) -> str:
    """Even with its tools off, a program attaches any file that its prompt names as @path."""
    return _MENTION.sub(INERT_AT, prompt)


def own_folder() -> TemporaryDirectory[str]:
    """An empty one, whose name tells hooks and the collector that the work is our own."""
    return TemporaryDirectory(prefix=settings.OWN_WORK_PREFIX)


def run(
    arguments: Sequence[str], folder: str, stdin: str, seconds: float, stop: Callable[[], bool]
) -> Ran:
    deadline = time.monotonic() + seconds
    # The aggregator's own settings hold its tokens and keys.
    environ = {name: value for name, value in os.environ.items() if not _is_setting(name)}
    # Files, since whatever the program leaves running would hold a pipe open.
    with TemporaryFile() as given, TemporaryFile() as out, TemporaryFile() as err:
        given.write(stdin.encode(errors="replace"))
        given.seek(0)
        try:
            process = subprocess.Popen(
                arguments,
                stdin=given,
                stdout=out,
                stderr=err,
                cwd=folder,
                env={**environ, "PWD": folder},
                start_new_session=True,
            )
        except OSError as error:
            raise FleetmemError(
                f"{arguments[0]} cannot be started: {error.strerror}.", "Install it again."
            ) from None
        return Ran(_wait(process, deadline, stop), _written_to(out), _written_to(err))


def _wait(
    process: subprocess.Popen[bytes], deadline: float, stop: Callable[[], bool]
) -> int | None:
    try:
        while time.monotonic() < deadline and not stop():
            with suppress(subprocess.TimeoutExpired):
                return process.wait(0.2)
        return None
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _written_to(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(_MOST_BYTES).decode(errors="replace")


def _is_setting(name: str) -> bool:
    """The rollout gives a whole section in one variable."""
    sections = ("FLEETMEM_DREAM", "FLEETMEM_WEB", "FLEETMEM_ALERTS")
    return name in sections or (name.startswith("FLEETMEM_") and "__" in name)


def _call_from(text: str) -> Call:
    with suppress(ValueError, TypeError, RecursionError):
        call = Call(**json.loads(text))
        is_typed = all(type(value) in types for value, types in zip(call, _TYPES_OF_CALL))
        if is_typed and _MODEL_NAME.fullmatch(call.model) and "\0" not in call.system:
            return call._replace(seconds=min(call.seconds, _MOST_SECONDS))
    raise FleetmemError(
        "The request is not a model call that this host knows.",
        "Run the rollout, so that the aggregator and this host have the same version.",
    )
