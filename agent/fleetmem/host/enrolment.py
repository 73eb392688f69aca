"""This host's key, and which aggregator it belongs to."""

from __future__ import annotations

import os
from typing import NamedTuple

from fleetmem.core import files
from fleetmem.core.addresses import public_key, split_address
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import host_path
from fleetmem.core.mounts import require_local_disk

# The aggregator's key is pinned under this name, so it holds for every address that it has.
KEY_ALIAS = "fleetmem-aggregator"


class Enrolment(NamedTuple):
    addresses: list[str]  # tried in order
    server_key: str


def is_joined() -> bool:
    return os.path.exists(host_path("enrolment.json"))


def load() -> Enrolment:
    record = files.read_record(host_path("enrolment.json"))
    if not record.get("addresses") or not record.get("server_key"):
        raise _not_joined()
    return Enrolment(record["addresses"], record["server_key"])


def _not_joined() -> FleetmemError:
    from fleetmem.core import control

    if control.is_rolled_out():
        return FleetmemError(
            "This machine runs the aggregator, and is not a host.",
            "Run this on a host, or `fleetmem verify` here. If agents run here too, add this "
            "machine to workstations in the inventory.",
        )
    return FleetmemError(
        "This machine has not joined an aggregator.",
        "Run `fleetmem join ADDR:PORT --server-key KEY`, or `fleetmem up` for one machine.",
    )


def join(addresses: list[str], server_key: str) -> str:
    """Pin the aggregator and return this host's public key. Joining again keeps the key."""
    for address in addresses:
        split_address(address)
    enrolment = Enrolment([address.strip() for address in addresses], public_key(server_key))
    require_local_disk(host_path())
    files.make_private_folder(host_path())
    own_key = _own_public_key()
    files.write_atomic(host_path("known_hosts"), f"{KEY_ALIAS} {enrolment.server_key}\n".encode())
    files.write_record(host_path("enrolment.json"), enrolment._asdict())
    return own_key


def _own_public_key() -> str:
    key = host_path("id_ed25519")
    if not os.path.exists(key):
        _ssh_keygen("-q", "-t", "ed25519", "-N", "", "-C", "fleetmem", "-f", key)
    return public_key(_ssh_keygen("-y", "-f", key))


def _ssh_keygen(*arguments: str) -> str:
    import subprocess

    try:
        done = subprocess.run(
            ["ssh-keygen", *arguments], stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
    except FileNotFoundError:
        raise FleetmemError("ssh-keygen was not found.", "Install the OpenSSH client.") from None
    if done.returncode:
        raise FleetmemError(
            f"ssh-keygen failed: {done.stderr.strip()}",
            f"If {arguments[-1]} is damaged, delete it, join again and run `hosts replace`.",
        )
    return done.stdout
