"""Steps that ask the running aggregator, wherever it runs."""

from __future__ import annotations

import os

from deploy.target.work import Work, attempt
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import server_path
from fleetmem.host.programs import last_lines

_FIND_SSHD = """\
import socket, sys, paramiko
from fleetmem.core.addresses import split_address
kind, body = sys.argv[1].split()
for address in sys.argv[2:]:
    try:
        with paramiko.Transport(socket.create_connection(split_address(address), 3)) as transport:
            transport.start_client(timeout=10)
            if transport.get_remote_server_key().get_base64() == body:
                print(address)
                break
    except (OSError, EOFError, paramiko.SSHException):
        pass
"""


def run(work: Work, arguments: list[str]) -> str:
    """Run a fleetmem command as the aggregator, and return what it prints."""
    if not os.path.exists(server_path("bin/fleetmem")):
        raise FleetmemError(
            "No aggregator is rolled out there.", "Run the rollout with it in --limit."
        )
    done = attempt(server_path("bin/fleetmem"), *arguments)
    if done.returncode:
        command = " ".join(["fleetmem", *arguments[:2]])
        raise FleetmemError(f"`{command}` failed on the aggregator:\n{last_lines(done)}")
    return done.stdout.strip()


def find_sshd(work: Work, host_key: str, addresses: list[str]) -> str | None:
    """The first address at which the aggregator meets the sshd that has this key."""
    found = attempt(server_path("bin/python"), "-c", _FIND_SSHD, host_key, *addresses)
    if found.returncode:
        raise FleetmemError(f"The aggregator could not look for this host:\n{last_lines(found)}")
    return found.stdout.strip() or None
