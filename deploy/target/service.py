"""The aggregator as a systemd user service, for a machine with no container engine."""

from __future__ import annotations

import shlex
import shutil
import sys

from deploy.target.plan import UNIT, Plan
from deploy.target.work import Work, attempt, require
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import fleetmem_home, server_path
from fleetmem.host import programs
from fleetmem.host.programs import last_lines
from fleetmem.host.triggers import user_units

_PYTHONS = (sys.executable, "python3", "python3.14", "python3.13", "python3.12", "python3.11")
_IS_FIT = "import sys, venv, ensurepip; sys.exit(sys.version_info < (3, 11))"


class Service:
    name = "service"

    def check(self, work: Work, plan: Plan) -> None:
        if not user_units.is_init():
            raise FleetmemError(
                "This machine has neither a container engine nor systemd to run the aggregator.",
                "Install Docker or podman with compose, or choose another machine.",
            )
        _python()

    def generated_files(self, plan: Plan) -> dict[str, str]:
        variables = {
            **plan.variables,
            "FLEETMEM_RUNS_AS": self.name,
            "FLEETMEM_HOME": fleetmem_home(),
            "FLEETMEM_VAULT": plan.vault,
            "FLEETMEM_SSH__LISTEN": plan.sync_listen,
            "FLEETMEM_WEB__LISTEN": plan.page_listen,
            "PYTHONPATH": server_path("agent"),
        }
        exports = "".join(f"export {name}={shlex.quote(v)}\n" for name, v in variables.items())
        python = shlex.quote(server_path("venv/bin/python"))
        return {
            "bin/python": f'#!/bin/sh\n{exports}exec {python} -P "$@"\n',
            "bin/control": f'#!/bin/sh\nexec systemctl --user "$1" {UNIT}\n',
        }

    def units(self) -> dict[str, str]:
        command = user_units.command_line(server_path("bin/fleetmem"), "serve")
        return {UNIT: user_units.lasting_service("fleetmem aggregator", command)}

    def is_running(self) -> bool:
        return programs.succeeds("systemctl", "--user", "is-active", UNIT)

    def build(self, plan: Plan) -> None:
        pip = (server_path("venv/bin/python"), "-m", "pip", "--disable-pip-version-check")
        if attempt(*pip, "--version").returncode:  # not made yet, or the system's Python has moved
            require(_python(), "-m", "venv", "--clear", server_path("venv"))
        remedy = "This downloads Python packages; check the network there."
        require(*pip, "install", "-r", server_path("requirements/runtime.txt"), remedy=remedy)

    def prepare_folders(self, plan: Plan) -> None:
        """It makes its own."""

    def start(self, plan: Plan) -> None:
        user_units.control("restart", UNIT)

    def stop(self) -> None:
        programs.attempt("systemctl", "--user", "stop", UNIT)

    def log(self) -> str:
        """Of its latest start alone. `systemctl status` may leave out the program's own lines."""
        systemctl = ("systemctl", "--user")
        start = programs.attempt(*systemctl, "show", "--value", "-p", "InvocationID", UNIT).stdout
        of_start = f"_SYSTEMD_INVOCATION_ID={start.strip()}"
        status = programs.attempt(*systemctl, "status", "-ln0", UNIT)
        said = programs.attempt("journalctl", "--user", "-n25", "--output=cat", of_start)
        return f"{last_lines(status)}\n{last_lines(said)}"


def _python() -> str:
    for python in filter(None, map(shutil.which, _PYTHONS)):
        if not attempt(python, "-c", _IS_FIT).returncode:
            return python
    raise FleetmemError(
        "With no container engine, the aggregator needs Python 3.11 or later with venv and pip.",
        "Install it (on Debian: python3-venv), or install Docker or podman with compose.",
    )
