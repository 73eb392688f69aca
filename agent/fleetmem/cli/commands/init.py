"""Write an inventory to fill in, and the files that start the rollout from that folder.

They load the rollout from this installation, so upgrading the package upgrades the fleet.
An inventory that is already there stays as it is.
"""

from __future__ import annotations

import argparse
import json
import os
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

from fleetmem.cli import kit, output
from fleetmem.core import control, files
from fleetmem.core.errors import FleetmemError
from fleetmem.host import ssh_config

_WRAPPER = "deploy/bin/pyinfra"
_ENTRIES = ("config.py", "deploy/paths.py", "deploy/site.py", "deploy/remove.py", _WRAPPER)
_PYTHON = "deploy/python"  # tells the entries where this installation is
_HOSTS = "inventory/hosts.py"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="a new folder, or one that init made")


def run(arguments: argparse.Namespace) -> None:
    source, folder = kit.folder(), Path(os.path.abspath(os.path.expanduser(arguments.folder)))
    contents = {name: (source / name).read_bytes() for name in _ENTRIES}
    _require_free(folder, contents)
    is_new = not os.path.lexists(folder / _HOSTS)
    if is_new:
        for path in sorted((source / "inventory").rglob("*.py")):
            contents[str(path.relative_to(source))] = path.read_bytes()
        contents[_HOSTS] += _offer(ssh_config.host_names()).encode(errors="replace")
    # First, so that a run which is cut short can be made again.
    files.write_atomic(str(folder / _PYTHON), os.fsencode(f"{sys.executable}\n"), 0o644)
    for name, data in contents.items():
        if not os.path.lexists(folder / name):
            files.write_atomic(str(folder / name), data, 0o755 if name == _WRAPPER else 0o644)
    print(f"{'Wrote' if is_new else 'Kept'} {folder / _HOSTS}.", flush=True)
    output.notice(_next_steps(folder))


def _require_free(folder: Path, entries: dict[str, bytes]) -> None:
    if os.path.lexists(folder) and not folder.is_dir():
        raise FleetmemError(f"{folder} is not a folder.", "Name a new folder.")
    if (folder / "deploy/rollout").is_dir():
        raise FleetmemError(
            f"{folder} is a checkout of fleetmem, which needs no init.",
            "Run `make deploy` there, or name a new folder.",
        )
    others = [
        name
        for name in entries
        if files.read_bytes(str(folder / name)) not in (None, entries[name])
    ]
    if others and not (folder / _PYTHON).exists():
        raise FleetmemError(
            f"{folder} already has its own {' and '.join(others)}, so nothing was written.",
            "Name a new folder.",
        )


def _offer(names: list[str]) -> str:
    if not names:
        return ""
    lines = "".join(f"#     {json.dumps(name, ensure_ascii=False)},\n" for name in names)
    return f"\n# Your ~/.ssh/config has these names, ready for the lists above:\n{lines}"


def _next_steps(folder: Path) -> str:
    lines = [
        "List your machines in it, then roll out:",
        f"  cd {shlex.quote(str(folder))}",
        f"  {_WRAPPER} inventory/ deploy/",
    ]
    if control.has_store() and not control.is_rolled_out():
        lines.append('To keep the memory that is on this machine, write aggregator = ["@local"].')
    if not find_spec("pyinfra"):
        lines.append(
            f"That needs pyinfra: {shlex.quote(sys.executable)} -m pip install 'pyinfra<4'"
        )
    return "\n".join(lines)
