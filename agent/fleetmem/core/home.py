"""Where fleetmem keeps its own state."""

from __future__ import annotations

import os


def fleetmem_home() -> str:
    chosen = os.environ.get("FLEETMEM_HOME")
    if not chosen:
        data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
        chosen = os.path.join(data, "fleetmem")
    return os.path.abspath(os.path.expanduser(chosen))


def host_path(*parts: str) -> str:
    return os.path.join(fleetmem_home(), "host", *parts)


def aggregator_path(*parts: str) -> str:
    return os.path.join(fleetmem_home(), "aggregator", *parts)


def server_path(*parts: str) -> str:
    """Where the rollout puts the aggregator's program. Its state is elsewhere, and outlives it."""
    return os.path.join(fleetmem_home(), "server", *parts)


def up_service_path(*parts: str) -> str:
    """Where `fleetmem up --service` keeps what starts it."""
    return os.path.join(fleetmem_home(), "service", *parts)


def runs_as() -> str:
    """Inside a deployed aggregator, "container" or "service"."""
    return os.environ.get("FLEETMEM_RUNS_AS", "")
