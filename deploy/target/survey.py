"""Learns about a machine, and checks that it has what it needs. Changes nothing."""

from __future__ import annotations

import os
import pwd
import shutil
import socket
from typing import Any

from deploy.target.work import Work
from fleetmem.core import control, files
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import fleetmem_home, host_path, server_path
from fleetmem.core.mounts import require_local_disk
from fleetmem.host import runtime, triggers


def describe(work: Work) -> dict[str, Any]:
    version = runtime.version_of(runtime.host_side_files())
    sshd_key = files.read_bytes("/etc/ssh/ssh_host_ed25519_key.pub") or b""
    return {
        "user": pwd.getpwuid(os.getuid()).pw_name,
        "hostname": socket.gethostname(),
        "ssh_connection": os.environ.get("SSH_CONNECTION", "").split(),
        "sshd_key": " ".join(sshd_key.decode().split()[:2]),
        "fleetmem_home": fleetmem_home(),
        "has_aggregator": os.path.exists(server_path("deployed.json")),
        "is_aggregator_home": control.is_aggregator_home(),
        "server_key": files.read_record(host_path("enrolment.json")).get("server_key"),
        "runtime": os.path.join(fleetmem_home(), "runtime", version),
        "runtime_is_current": not runtime.install(dry_run=True),
    }


def check_home(work: Work) -> None:
    try:
        require_local_disk(fleetmem_home())
    except FleetmemError as error:
        remedy = "Set fleetmem_home in the inventory to a local folder. A vault may be on a share."
        raise FleetmemError(error.cause, remedy) from None
    folder = fleetmem_home()
    while not os.path.exists(folder):
        folder = os.path.dirname(folder)
    if not os.path.isdir(folder) or not os.access(folder, os.W_OK):
        raise FleetmemError(
            f"This account cannot make files in {folder}.",
            "Set fleetmem_home in the inventory to a folder of its own.",
        )


def check_host(work: Work, trigger: str) -> None:
    check_home(work)
    missing = [program for program in ("ssh", "ssh-keygen") if not shutil.which(program)]
    if missing:
        raise FleetmemError(
            f"This machine has no {' and no '.join(missing)}.", "Install the OpenSSH client."
        )
    triggers.candidates(trigger)
