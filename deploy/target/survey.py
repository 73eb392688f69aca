"""Learns about a machine, and checks that it has what it needs. Changes nothing."""

from __future__ import annotations

import os
import pwd
import shutil
import socket
from typing import Any

from deploy.target.work import Work
from fleetmem.core import control, files, mounts
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import fleetmem_home, host_path, server_path
from fleetmem.host import runtime, triggers
from fleetmem.host.integrations import install
from fleetmem.host.triggers import user_units


def describe(work: Work) -> dict[str, Any]:
    version = runtime.version_of(runtime.host_side_files())
    sshd_key = files.read_bytes("/etc/ssh/ssh_host_ed25519_key.pub") or b""
    return {
        "user": pwd.getpwuid(os.getuid()).pw_name,
        "hostname": socket.gethostname(),
        "ssh_connection": os.environ.get("SSH_CONNECTION", "").split(),
        "sshd_key": " ".join(sshd_key.decode().split()[:2]),
        "fleetmem_home": fleetmem_home(),
        "machine_id": (files.read_bytes("/etc/machine-id") or b"").hex(),
        "agents": install.detect(os.environ),
        "has_aggregator": os.path.exists(server_path("deployed.json")),
        "is_aggregator_home": control.is_aggregator_home(),
        "server_key": files.read_record(host_path("enrolment.json")).get("server_key"),
        "runtime": os.path.join(fleetmem_home(), "runtime", version),
        "runtime_is_current": _is_runtime_current(),
    }


def _is_runtime_current() -> bool:
    try:
        return not runtime.install(dry_run=True)
    except FleetmemError:  # `check_home` tells of it, in the inventory's words
        return False


def check_home(work: Work) -> None:
    try:
        mounts.require_local_disk(fleetmem_home())
        mounts.require_executable(fleetmem_home())
    except FleetmemError as error:
        remedy = error.remedy.replace("FLEETMEM_HOME", "fleetmem_home in the inventory")
        raise FleetmemError(error.cause, remedy) from None
    if folder := obstacle_to(fleetmem_home()):
        raise FleetmemError(
            f"This account cannot make files in {folder}.",
            "Set fleetmem_home in the inventory to a folder of its own.",
        )


def obstacle_to(folder: str) -> str | None:
    """The path that keeps this account from making the folder, or from writing in it."""
    there = mounts.nearest_existing(folder)
    is_writable = os.path.isdir(there) and os.access(there, os.W_OK | os.X_OK)
    return None if is_writable and not mounts.is_of_kernel(there) else there


def check_host(work: Work, trigger: str, probes: list[dict[str, Any]]) -> None:
    check_home(work)
    missing = [program for program in ("ssh", "ssh-keygen") if not shutil.which(program)]
    if missing:
        raise FleetmemError(
            f"This machine has no {' and no '.join(missing)}.", "Install the OpenSSH client."
        )
    triggers.candidates(trigger)
    if any("unit" in probe for probe in probes) and not user_units.is_init():
        work.warnings.append(
            "This machine has no systemd, so its unit probes will fail. Probe a port or a file."
        )
