"""Installs the host side at `$FLEETMEM_HOME/bin/fleetmem`, free of any checkout or venv.

Each version gets a folder of its own. Replacing the launcher switches to it in one step.
"""

from __future__ import annotations

import compileall
import os
import shlex
import shutil
import sys
from contextlib import suppress

import fleetmem
from fleetmem.core import digests, files
from fleetmem.core.home import fleetmem_home
from fleetmem.core.mounts import require_executable, require_local_disk

_ENTRY = b"""import gc, os, sys
gc.set_threshold(20_000)  # as `run` does, but before the imports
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


def link_path() -> str:
    """Where the rollout links the program, since most logins have this folder on their PATH."""
    return os.path.expanduser("~/.local/bin/fleetmem")


def host_side_files() -> dict[str, bytes]:
    """The package without the aggregator, by path from the folder that holds it."""
    package = os.path.dirname(os.path.abspath(fleetmem.__file__))
    contents = {}
    for folder, subfolders, names in os.walk(package):
        left_out = ("__pycache__", "aggregator") if folder == package else ("__pycache__",)
        subfolders[:] = sorted(name for name in subfolders if name not in left_out)
        for name in sorted(names):
            path = os.path.join(folder, name)
            data = None if name.startswith(".") else files.read_bytes(path)
            if data is not None:
                contents[os.path.relpath(path, os.path.dirname(package))] = data
    return contents


def version_of(contents: dict[str, bytes]) -> str:
    digest = digests.of_value({path: digests.of_bytes(data) for path, data in contents.items()})
    return f"{fleetmem.__version__}-{digest[:12]}"


def install(dry_run: bool = False) -> bool:
    """Writes whatever is missing or wrong, so it repairs too. Returns whether there was any."""
    require_local_disk(fleetmem_home())
    require_executable(fleetmem_home())
    contents = host_side_files()
    folder = os.path.join(_versions(), version_of(contents))
    contents["main.py"] = _ENTRY
    launcher = _launcher(folder)
    if not _differing(folder, contents) and _is_current(launcher):
        return False
    if dry_run:
        return True
    with files.Lock(os.path.join(_versions(), ".lock")):
        for path in _differing(folder, contents):
            files.write_atomic(os.path.join(folder, path), contents[path])
        compileall.compile_dir(folder, quiet=2, force=True)
        if not _is_current(launcher):
            _switch_to(launcher)
    return True


def uninstall(dry_run: bool = False) -> bool:
    """Returns whether there was anything to remove."""
    from tempfile import TemporaryDirectory  # here, since each sync loads this module

    present = os.path.lexists(program_path()) or os.path.isdir(_versions())
    if not dry_run:
        if os.path.islink(link_path()) and os.readlink(link_path()) == program_path():
            files.remove(link_path())
        files.remove(program_path())
        with suppress(OSError):  # the folder may hold programs of the user's
            os.rmdir(os.path.dirname(program_path()))
        # Moved first: a sync or hook that is still ending may write bytecode into it.
        with suppress(FileNotFoundError), TemporaryDirectory(dir=fleetmem_home()) as trash:
            os.rename(_versions(), os.path.join(trash, "runtime"))
    return present


def _versions() -> str:
    return os.path.join(fleetmem_home(), "runtime")


def _differing(folder: str, contents: dict[str, bytes]) -> list[str]:
    return [
        path
        for path, data in contents.items()
        if files.read_bytes(os.path.join(folder, path)) != data
    ]


def _is_current(launcher: bytes) -> bool:
    return files.read_bytes(program_path()) == launcher and os.access(program_path(), os.X_OK)


def _switch_to(launcher: bytes) -> None:
    """The version just replaced stays, since a running MCP server may still import from it."""
    previous = files.read_bytes(program_path()) or b""
    files.write_atomic(program_path(), launcher, mode=0o700)
    for name in files.list_folder(_versions()):
        if not name.startswith(".") and os.fsencode(name) not in previous + launcher:
            shutil.rmtree(os.path.join(_versions(), name), ignore_errors=True)


def _launcher(folder: str) -> bytes:
    values = {
        "home": os.path.expanduser("~"),
        "fleetmem_home": fleetmem_home(),
        # Resolved, since /bin and /usr/bin are often one folder, in either order on the PATH.
        "ssh_folder": os.path.realpath(os.path.dirname(shutil.which("ssh") or "/usr/bin/ssh")),
        "python": _lasting_python(),
        "entry": os.path.join(folder, "main.py"),
    }
    return os.fsencode(_LAUNCHER.format(**{k: shlex.quote(v) for k, v in values.items()}))


def _lasting_python() -> str:
    """The interpreter behind a venv, which may be deleted with its checkout."""
    base = os.path.join(sys.base_prefix, "bin", "python{}.{}".format(*sys.version_info))
    in_venv = sys.prefix != sys.base_prefix
    return os.path.realpath(base if in_venv and os.path.exists(base) else sys.executable)
