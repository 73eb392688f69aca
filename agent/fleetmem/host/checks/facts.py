"""Makes the checks of the facts about this machine. The aggregator says which, and judges them.

An agent can write a check, so none runs a command of its own, reads a file or leaves the machine.
"""

from __future__ import annotations

import os
import threading
import time

from fleetmem.core import files
from fleetmem.core.memory import fact_checks
from fleetmem.core.memory.fact_checks import FAILING, PASSED, UNKNOWN
from fleetmem.host.checks import extras

_SECONDS = 4
_MOST_CHECKS = 200
_LISTENING = {"tcp": "0A", "tcp6": "0A", "udp": "07", "udp6": "07"}  # the state, in /proc/net


def results(wanted: object) -> dict[str, str]:
    """The state of each, by its digest. One that hangs, as on a dead mount, stays unknown."""
    listed = wanted[:_MOST_CHECKS] if isinstance(wanted, list) else []
    checks = [each for each in listed if isinstance(each, str) and fact_checks.is_valid(each)]
    found = dict.fromkeys(map(fact_checks.digest, checks), UNKNOWN)
    threads = [threading.Thread(target=_make, args=(each, found), daemon=True) for each in checks]
    deadline = time.monotonic() + _SECONDS
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
    return dict(found)


def _make(check: str, found: dict[str, str]) -> None:
    kind, _, value = check.partition(":")
    found[fact_checks.digest(check)] = {"port": _port, "unit": _unit, "file": _file}[kind](value)


def _port(number: str) -> str:
    is_open = not extras.port_fault("localhost", int(number), _SECONDS / 2)
    return PASSED if is_open or _is_bound(int(number)) else FAILING


def _is_bound(port: int) -> bool:
    """A service may listen on the machine's own address alone, or for UDP."""
    for table, state in _LISTENING.items():
        try:
            lines = (files.read_bytes(f"/proc/net/{table}") or b"").decode().splitlines()
        except OSError:
            continue
        sockets = (line.split() for line in lines[1:])
        if any(each[1].endswith(f":{port:04X}") and each[3] == state for each in sockets):
            return True
    return False


def _unit(name: str) -> str:
    """The system's, or else this account's."""
    faults = [extras.unit_fault(name, is_users=False)]
    if faults[0]:
        faults.append(extras.unit_fault(name, is_users=True))
    if not all(faults):
        return PASSED
    return UNKNOWN if faults[0] == extras.NO_SYSTEMD else FAILING


def _file(path: str) -> str:
    try:
        os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return FAILING
    except OSError:  # as in a folder that this account may not enter
        return UNKNOWN
    return PASSED
