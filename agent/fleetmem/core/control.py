"""The Unix socket through which commands reach the running aggregator. It carries wire frames."""

from __future__ import annotations

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fleetmem.core import files, wire
from fleetmem.core.addresses import LOOPBACK_FOR, split_address
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import (
    aggregator_path,
    fleetmem_home,
    host_path,
    runs_as,
    server_path,
    up_service_path,
)

SOCKET_NAME = "control.sock"
CANNOT_START = "The aggregator cannot start."  # in its log, where the rollout looks for it
_MAX_ADDRESS_BYTES = 100


class NotRunning(Exception):
    """No aggregator listens in this `$FLEETMEM_HOME`."""


def has_store() -> bool:
    return os.path.exists(aggregator_path("store.db"))


def is_rolled_out() -> bool:
    return os.path.exists(server_path("bin/python"))


def has_up_service() -> bool:
    return os.path.exists(up_service_path("start"))


def is_aggregator_home() -> bool:
    """A container's store may be in a volume."""
    return has_store() or is_rolled_out()


def require_aggregator_home() -> None:
    if not is_aggregator_home():
        raise FleetmemError(f"There is no aggregator in {fleetmem_home()}.", where_to_run())


def where_to_run() -> str:
    """The remedy for one of the aggregator's commands, typed where it is not."""
    addresses = files.read_record(host_path("enrolment.json")).get("addresses")
    name = split_address(addresses[0])[0] if addresses else None
    if name and name not in LOOPBACK_FOR.values():
        return f"This machine is a host. Run that command on its aggregator, {name}."
    return "Run this on the aggregator's machine with its FLEETMEM_HOME, or in its container."


def is_meant_to_run() -> bool:
    """All the time, unlike one that a person starts and stops in a terminal."""
    return bool(runs_as()) or has_up_service()


def how_to_start() -> str:
    if runs_as() == "service":
        return "Run `systemctl --user start fleetmem-aggregator` there, or the rollout again."
    if runs_as():
        return "Start its container, which is named fleetmem, or run the rollout again."
    if has_up_service():
        return "Start it with `fleetmem up --service`."
    return "Start it with `fleetmem up` or `fleetmem serve`."


def how_to_stop() -> str:
    if is_rolled_out():
        return "The rollout runs it. `fleetmem verify` says how it is."
    if has_up_service():
        return "It runs as a service, which `fleetmem up --remove-service` stops."
    return "Use that one, stop it first, or set another FLEETMEM_HOME."


@contextmanager
def socket_address(folder: str) -> Iterator[str]:
    """A name for the socket in `folder` that fits the system's short limit."""
    path = os.path.join(folder, SOCKET_NAME)
    if len(os.fsencode(path)) <= _MAX_ADDRESS_BYTES or not os.path.isdir("/proc/self/fd"):
        yield path
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{descriptor}/{SOCKET_NAME}"
    finally:
        os.close(descriptor)


def call(operation: str, **arguments: object) -> Any:
    """Run one of the aggregator's operations and return its result."""
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            with socket_address(aggregator_path()) as address:
                connection.connect(address)
        except (FileNotFoundError, ConnectionRefusedError):
            raise NotRunning from None
        try:
            connection.sendall(wire.encode({"op": operation, "arguments": arguments}))
            reply, _ = wire.read_frame(connection.recv)
        except (EOFError, ConnectionError):
            raise FleetmemError(
                "The aggregator stopped before it answered.", "Look at its log, and try again."
            ) from None
    wire.raise_refusal(reply)
    return reply["result"]
