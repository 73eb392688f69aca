"""The probes that a host answers about itself. `contract.py` says what a check is."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fleetmem.host.checks.contract import Check

CHECKS = (
    "access",
    "triggers",
    "installation",
    "agents",
    "firing",
    "guards",
    "sessions",
    "backlog",
    "changes",
    "replica",
    "disk",
    "extras",
)


def load(name: str) -> Check:
    check: Check = __import__(f"{__name__}.{name}", fromlist=["observe"])
    return check
