"""The user's own systemd: its unit files, and the lingering that keeps it up after logout."""

from __future__ import annotations

import os
import pwd
import time
from collections.abc import Mapping

from fleetmem.core import files
from fleetmem.core.errors import FleetmemError
from fleetmem.host import programs

_START_SECONDS = 15

_LASTING_SERVICE = """\
[Unit]
Description={description}

[Service]
ExecStart={command}
SyslogIdentifier=fleetmem
Restart=always
RestartSec=5
TimeoutStopSec=30
NoNewPrivileges=yes

[Install]
WantedBy=default.target
"""


def is_init() -> bool:
    """Containers and some NAS systems have `systemctl` with no systemd behind it."""
    return os.path.isdir("/run/systemd/system")


def answers() -> bool:
    return programs.succeeds("systemctl", "--user", "show", "--property=Version")


def lingers() -> bool:
    return os.path.exists(f"/var/lib/systemd/linger/{_user()}")


def linger_command() -> str:
    return f"sudo loginctl enable-linger {_user()}"


def keep_running() -> bool:
    """Turn lingering on, if polkit or sudo allows. Returns whether units now run unattended."""
    enable = ("loginctl", "--no-ask-password", "enable-linger", _user())
    if not (lingers() or programs.succeeds(*enable) or programs.succeeds("sudo", "-n", *enable)):
        return False
    deadline = time.monotonic() + _START_SECONDS
    while not answers():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.3)
    return True


def not_running_error() -> FleetmemError:
    """Why `keep_running` failed."""
    if lingers():
        return FleetmemError(
            "The user's systemd does not answer.",
            f"Run `sudo systemctl start user@{os.getuid()}` there, then install again.",
        )
    return FleetmemError(
        "Lingering is off and could not be turned on, so systemd would stop at logout.",
        f"Run `{linger_command()}` there, then install again.",
    )


def path_of(unit: str) -> str:
    return os.path.expanduser(f"~/.config/systemd/user/{unit}")


def are_written(units: Mapping[str, str]) -> bool:
    return all(files.read_bytes(path_of(name)) == os.fsencode(text) for name, text in units.items())


def write(units: Mapping[str, str]) -> None:
    for name, text in units.items():
        files.write_atomic(path_of(name), os.fsencode(text), mode=0o644)
    control("daemon-reload")


def remove(*units: str) -> None:
    present = [unit for unit in units if os.path.exists(path_of(unit))]
    if not present:
        return
    # With no systemd to ask, nothing is running, but the links that enable a unit must still go.
    programs.attempt("systemctl", "--user", "stop", *present)
    for unit in present:
        for name in files.list_folder(path_of("")):
            if name.endswith(".wants"):
                files.remove(path_of(f"{name}/{unit}"))
        files.remove(path_of(unit))
    programs.attempt("systemctl", "--user", "daemon-reload")
    programs.attempt("systemctl", "--user", "reset-failed", *present)


def control(*arguments: str) -> None:
    remedy = "`journalctl --user -e` says why."
    programs.require("systemctl", "--user", *arguments, remedy=remedy)


def running_and_enabled(*units: str) -> list[bool]:
    properties = "--property=ActiveState,UnitFileState"
    shown = programs.attempt("systemctl", "--user", "show", properties, *units).stdout
    states = [set(block.split()) for block in shown.split("\n\n")]
    if len(states) != len(units):
        return [False] * len(units)
    return [state == {"ActiveState=active", "UnitFileState=enabled"} for state in states]


def command_line(program: str, *arguments: str) -> str:
    """For `ExecStart=`. systemd refuses some characters in a program's path, but not in env's."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$"})
    return " ".join(["/usr/bin/env", f'"{program.translate(escapes)}"', *arguments])


def lasting_service(description: str, command: str) -> str:
    """The text of a unit that starts at boot, and again whenever it ends."""
    return _LASTING_SERVICE.format(description=description, command=command)


def _user() -> str:
    return pwd.getpwuid(os.getuid()).pw_name
