"""Which machines a command reaches, and which of them a session has been briefed on.

The hook before every ssh asks that, so it is kept in a small file for each session: loading SQLite
would take a sixth of the hook's time. The files hold checksums, and losing one repeats a briefing.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from zlib import crc32

from fleetmem.core import files, machines, touched
from fleetmem.core.home import host_path
from fleetmem.host import ssh_config
from fleetmem.host.memory import guards

_MOST_MACHINES = 3
_KEPT_SECONDS = 30 * 86_400


def names_of(machine: str) -> tuple[str, set[str]]:
    """Its name as a host, or else as typed, and all of its plain names."""
    enrolled = guards.machines()[1]
    names = machines.names_of(machine, ssh_config.with_aliases(enrolled))
    hosts = (host for host in enrolled if machines.plain(host) in names)
    return next(hosts, machines.plain(machine)), names


def unbriefed(command: str, agent: str, session: str) -> dict[str, set[str]]:
    """Each machine's names."""
    found = dict(map(names_of, touched.targets(command)))
    briefed = (files.read_bytes(_path(agent, session)) or b"").split()
    new = [machine for machine, names in found.items() if names and _mark(machine) not in briefed]
    return {machine: found[machine] for machine in new[:_MOST_MACHINES]}


def mark_briefed(briefed: Iterable[str], agent: str, session: str) -> None:
    """Even if there was nothing to say. It appends, since a session's hooks run side by side."""
    _forget_old_sessions()
    files.make_private_folder(_folder())
    flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
    with open(os.open(_path(agent, session), flags, 0o600), "wb") as file:
        file.write(b"".join(b"\n" + _mark(machine) for machine in briefed))


def forget_briefings(agent: str, session: str) -> None:
    files.remove(_path(agent, session))


def _forget_old_sessions() -> None:
    for name in files.list_folder(_folder()):
        with suppress(FileNotFoundError):
            path = os.path.join(_folder(), name)
            if os.stat(path).st_mtime < time.time() - _KEPT_SECONDS:
                os.unlink(path)


def _folder() -> str:
    return host_path("briefed")


def _path(agent: str, session: str) -> str:
    """A session's id is not safe as a file name, and its checksum alone is not unique enough."""
    letters = "".join(filter(str.isalnum, session[-24:]))
    return os.path.join(_folder(), f"{agent}-{letters}-{_mark(session).decode()}")


def _mark(text: str) -> bytes:
    return b"%08x" % crc32(text.encode(errors="replace"))
