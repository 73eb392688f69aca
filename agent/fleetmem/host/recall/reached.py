"""Which machines a command reaches, under the names that this host knows them by."""

from __future__ import annotations

from collections.abc import Collection

from fleetmem.core import machines, touched
from fleetmem.host import ssh_config
from fleetmem.host.memory import guards

_MOST_MACHINES = 3


def names_of(machine: str) -> tuple[str, set[str]]:
    """Its name as a host, or else as typed, and all of its plain names."""
    enrolled = guards.machines()[1]
    names = machines.names_of(machine, ssh_config.with_aliases(enrolled))
    hosts = (host for host in enrolled if machines.plain(host) in names)
    return next(hosts, machines.plain(machine)), names


def unbriefed(command: str, given: Collection[str]) -> dict[str, set[str]]:
    """Each machine's names. `given` has the keys of what the session was told."""
    found = dict(map(names_of, touched.targets(command)))
    new = [machine for machine, names in found.items() if names and key_of(machine) not in given]
    return {machine: found[machine] for machine in new[:_MOST_MACHINES]}


def key_of(machine: str) -> str:
    """Stands in the log of what was given for the machine's briefing, even an empty one."""
    from zlib import crc32

    return f"#on {crc32(machine.encode(errors='replace')):08x}"
