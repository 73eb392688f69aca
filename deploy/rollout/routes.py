"""The addresses at which the aggregator and a host may find each other."""

from __future__ import annotations

import ipaddress
from typing import NamedTuple

from pyinfra.connectors.ssh import SSHConnector

from deploy.rollout import logins
from deploy.rollout.machine import Machine
from deploy.rollout.members import is_ip_address
from fleetmem.core.addresses import join_address, split_address

# What podman and Docker Desktop call the machine that runs the container.
_OUTSIDE_THE_CONTAINER = ("host.containers.internal", "host.docker.internal")


class Sshd(NamedTuple):
    """A machine's sshd, as this run reached it."""

    names: list[tuple[str, int]]  # what we dialled, then the address that it says was dialled
    key: str
    our_address: str | None  # this computer, as the machine sees it


def sshd_of(machine: Machine) -> Sshd:
    connector = machine.host.connector
    if not isinstance(connector, SSHConnector):
        return Sshd([(machine.facts["hostname"], 22)], machine.facts["sshd_key"], None)
    entry = logins.ssh_settings(connector)
    port = int(connector.data["ssh_port"] or entry.get("port", 22))
    names, our_address = [(entry["hostname"], port)], None
    if len(machine.facts["ssh_connection"]) == 4:
        our_address, _, own_address, own_port = machine.facts["ssh_connection"]
        names.append((own_address, int(own_port)))
    # The key that pyinfra has just checked against known_hosts.
    key = connector.client.get_transport().get_remote_server_key()
    return Sshd(names, f"{key.get_name()} {key.get_base64()}", our_address)


def to_aggregator(host: Machine, aggregator: Machine) -> list[str]:
    listen, port = split_address(aggregator.member["sync_listen"])
    assert port
    if host.member["aggregator_addresses"]:
        given = map(split_address, host.member["aggregator_addresses"])
        return [join_address(name, own_port or port) for name, own_port in given]
    if not ipaddress.ip_address(listen).is_unspecified:
        return [join_address(listen, port)]
    if host is aggregator:
        return [join_address("127.0.0.1", port)]
    server = sshd_of(aggregator)
    names = [name for name, _ in server.names]
    if aggregator.host.name == "@local" and (our_address := sshd_of(host).our_address):
        names.insert(0, our_address)
    names = [name for name in names if not _is_loopback(name)] or names
    return [join_address(name, port) for name in dict.fromkeys(names)]


def to_host(host: Machine, aggregator: Machine) -> list[str]:
    """Candidates, best first: a name outlasts an address from DHCP."""
    if host.member["address"] is False:
        return []
    if host.member["address"]:
        name, port = split_address(host.member["address"])
        return [join_address(name, port or sshd_of(host).names[-1][1])]
    names = sshd_of(host).names
    if host.host.name == "@local" and (our_address := sshd_of(aggregator).our_address):
        names.append((our_address, names[-1][1]))
    if host is aggregator:
        names += [(name, names[-1][1]) for name in ("127.0.0.1", *_OUTSIDE_THE_CONTAINER)]
    return list(dict.fromkeys(join_address(name, port) for name, port in names))


def to_page(aggregator: Machine) -> str | None:
    """The status page's address for other computers; None while it is on loopback."""
    name, port = split_address(aggregator.member["page_listen"])
    assert port
    if _is_loopback(name):
        return None
    if ipaddress.ip_address(name).is_unspecified:
        name = sshd_of(aggregator).names[0][0]
    return f"http://{join_address(name, port)}"


def _is_loopback(name: str) -> bool:
    return name == "localhost" or (is_ip_address(name) and ipaddress.ip_address(name).is_loopback)
