"""Keeps `fleetmem up` running across reboots, as a systemd user service or a launch agent."""

from __future__ import annotations

import os
import plistlib
import shlex
import shutil
import sys
from collections.abc import Sequence

from fleetmem.core import control, files
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import fleetmem_home, up_service_path
from fleetmem.host import programs
from fleetmem.host.triggers import launchd, schedule, user_units

UNIT = "fleetmem-up.service"
LABEL = "fleetmem.up"
# What the aggregator reads of a login's environment: settings, the model hub, and how to get there.
_PREFIXES = ("FLEETMEM_", "HF_", "SSL_CERT_")
_VARIABLES = ("PATH", "PYTHONPATH", "TZ", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


def is_possible() -> bool:
    return _is_mac() or user_units.is_init()


def require_manager() -> None:
    """Changes nothing."""
    if not is_possible():
        raise FleetmemError(
            "This machine runs neither systemd nor launchd, so there can be no service.",
            "Run `fleetmem up` in a terminal, or from this machine's own start-up scripts.",
        )
    theirs = files.read_bytes(launchd.path_of(LABEL) if _is_mac() else user_units.path_of(UNIT))
    if theirs is not None and not control.has_up_service():
        raise FleetmemError(
            "This account already has the service, for another FLEETMEM_HOME.",
            "Run `fleetmem up --remove-service` with that one first.",
        )


def install(flags: Sequence[str]) -> str:
    """Starts it too. Returns a warning if it will run only while the user is logged in."""
    lingers = _is_mac() or user_units.keep_running()
    if not lingers and not user_units.answers():
        raise user_units.not_running_error()
    # A private file, unlike a unit, since variables may hold keys.
    files.write_atomic(up_service_path("start"), os.fsencode(_script(flags)), mode=0o700)
    if _is_mac():
        launchd.load(LABEL, _job())
        return ""
    command = user_units.command_line(up_service_path("start"))
    user_units.write({UNIT: user_units.lasting_service("fleetmem up", command)})
    user_units.control("enable", UNIT)
    user_units.control("restart", UNIT)
    return "" if lingers else f"It stops when you log out. Run `{user_units.linger_command()}`."


def stop() -> None:
    """It still starts at the next boot."""
    if _is_mac():
        launchd.stop(LABEL)
    else:
        programs.attempt("systemctl", "--user", "stop", UNIT)


def start() -> None:
    if _is_mac():
        launchd.load(LABEL, _job())
    else:
        user_units.control("start", UNIT)


def remove() -> None:
    """The store, the vault and the agents' wiring stay."""
    if _is_mac():
        launchd.unload(LABEL)
    else:
        user_units.remove(UNIT)
    shutil.rmtree(up_service_path(), ignore_errors=True)


def log_command() -> str:
    if _is_mac():
        return shlex.join(["tail", up_service_path("log")])
    return f"journalctl --user -u {UNIT.removesuffix('.service')}"


def _script(flags: Sequence[str]) -> str:
    variables = {
        name: value
        for name, value in os.environ.items()
        if name.isidentifier() and (name.startswith(_PREFIXES) or name.upper() in _VARIABLES)
    }
    variables |= {**schedule.agent_variables(), "FLEETMEM_HOME": fleetmem_home()}
    lines = [
        "#!/bin/sh",
        "# Written by `fleetmem up --service`.",
        *(f"export {name}={shlex.quote(variables[name])}" for name in sorted(variables)),
        f"exec {shlex.join([sys.executable, '-P', '-m', 'fleetmem', 'up', *flags])}",
    ]
    return "\n".join(lines) + "\n"


def _job() -> bytes:
    return plistlib.dumps(
        {
            "Label": LABEL,
            "ProgramArguments": [up_service_path("start")],
            "RunAtLoad": True,
            "KeepAlive": True,
            "StandardOutPath": up_service_path("log"),
            "StandardErrorPath": up_service_path("log"),
        }
    )


def _is_mac() -> bool:
    return sys.platform == "darwin"
