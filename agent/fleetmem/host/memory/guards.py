"""The guards in force on this host, and the machines' names, each in a small file.

The hook before every command reads these, since opening the index would take too long.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from fleetmem.core import files
from fleetmem.core.errors import FleetmemError
from fleetmem.core.guards.guard import Guard
from fleetmem.core.home import host_path


def path() -> str:
    return host_path("guards.json")


def load() -> list[Guard]:
    try:
        return [Guard(*row) for row in json.loads(files.read_bytes(path()) or b"[]")]
    except (ValueError, TypeError):
        raise FleetmemError(
            f"{path()} is damaged, so no guard stops anything.", "Run `fleetmem sync`."
        ) from None


def save(guards: list[Guard]) -> None:
    _write(path(), guards)


def machines() -> tuple[str, dict[str, list[str]]]:
    """This host's name, and each enrolled host's other names. Empty before the first exchange."""
    record = files.read_record(host_path("machines.json"))
    return record.get("own") or "", record.get("known") or {}


def fleet_name(machine: str) -> str:
    """A host's own name for an alias in `~/.ssh/config`, which other hosts may not have."""
    from fleetmem.host import ssh_config

    return ssh_config.aliases_of(machines()[1]).get(machine.strip().lower(), machine)


def save_machines(welcome: Mapping[str, Any]) -> None:
    _write(host_path("machines.json"), {"own": welcome["name"], "known": welcome.get("machines")})


def _write(file: str, value: object) -> None:
    data = json.dumps(value, ensure_ascii=False).encode(errors="replace")
    if data != (files.read_bytes(file) or b"[]"):
        files.write_atomic(file, data)
