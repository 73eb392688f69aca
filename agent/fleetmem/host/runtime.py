"""Installs the host side at `$FLEETMEM_HOME/bin/fleetmem`, free of any checkout or venv.

Each version gets a folder of its own. Replacing the launcher switches to it in one step.
"""

from __future__ import annotations

import compileall
import os
import shlex
import shutil
import sys

import fleetmem
from fleetmem.core import digests, files
from fleetmem.core.home import fleetmem_home
from fleetmem.core.mounts import require_local_disk

_ENTRY = b"""import os, sys
sys.path.insert(0, os.path.dirname(__file__))
from fleetmem.cli.main import run
run()
"""

_LAUNCHER = """#!/bin/sh
# Written by `fleetmem install`. Timers and hooks may run it with an empty environment.
[ -n "$HOME" ] || HOME={home}
FLEETMEM_HOME={fleetmem_home}
PATH="${{PATH:-/usr/bin:/bin}}":{ssh_folder}
export HOME FLEETMEM_HOME PATH
python={python}
[ -x "$python" ] || python=python3
exec "$python" -I -S -X utf8 {entry} "$@"
"""


def program_path() -> str:
    return os.path.join(fleetmem_home(), "bin", "fleetmem")


def host_side_files() -> dict[str, bytes]:
    """The package without the aggregator, by path from the folder that holds it."""
    package = os.path.dirname(os.path.abspath(fleetmem.__file__))
    contents = {}
    for folder, subfolders, names in os.walk(package):
        left_out = ("__pycache__", "aggregator") if folder == package else ("__pycache__",)
        subfolders[:] = sorted(name for name in subfolders if name not in left_out)
        for name in sorted(names):
            path = os.path.join(folder, name)
            contents[os.path.relpath(path, os.path.dirname(package))] = (
                files.read_bytes(path) or b""
            )
    return contents


def version_of(contents: dict[str, bytes]) -> str:
    digest = digests.of_value({path: digests.of_bytes(data) for path, data in contents.items()})
    return f"{fleetmem.__version__}-{digest[:12]}"


def install() -> bool:
    """Returns whether anything changed."""
    require_local_disk(fleetmem_home())
    contents = host_side_files()
    versions = os.path.join(fleetmem_home(), "runtime")
    folder = os.path.join(versions, version_of(contents))
    with files.Lock(os.path.join(versions, ".lock")):
        unpacked = _unpack(folder, {**contents, "main.py": _ENTRY})
        previous, launcher = files.read_bytes(program_path()) or b"", _launcher(folder)
        if previous == launcher and os.access(program_path(), os.X_OK):
            return unpacked
        files.write_atomic(program_path(), launcher, mode=0o700)
        # The version just replaced stays, since a running MCP server may still import from it.
        for name in files.list_folder(versions):
            if not name.startswith(".") and os.fsencode(name) not in previous + launcher:
                shutil.rmtree(os.path.join(versions, name))
    return True


def uninstall() -> None:
    files.remove(program_path())
    shutil.rmtree(os.path.join(fleetmem_home(), "runtime"), ignore_errors=True)


def _unpack(folder: str, contents: dict[str, bytes]) -> bool:
    """Write whatever is missing or wrong, so that installing again repairs a runtime."""
    changed = False
    for path, data in contents.items():
        if files.read_bytes(os.path.join(folder, path)) != data:
            files.write_atomic(os.path.join(folder, path), data)
            changed = True
    compileall.compile_dir(folder, quiet=2)
    return changed


def _launcher(folder: str) -> bytes:
    values = {
        "home": os.path.expanduser("~"),
        "fleetmem_home": fleetmem_home(),
        "ssh_folder": os.path.dirname(shutil.which("ssh") or "/usr/bin/ssh"),
        "python": os.path.realpath(sys.executable),  # a venv's link would go with the checkout
        "entry": os.path.join(folder, "main.py"),
    }
    return os.fsencode(_LAUNCHER.format(**{k: shlex.quote(v) for k, v in values.items()}))
