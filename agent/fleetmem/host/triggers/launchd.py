"""A launch agent, for macOS. It runs while the user is logged in."""

from __future__ import annotations

import os
import plistlib
import time

from fleetmem.core import files
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import host_path
from fleetmem.host import programs, runtime
from fleetmem.host.triggers import watched
from fleetmem.host.triggers.contract import Fault

LABEL = "fleetmem.sync"
_SYNC_SECONDS = 60
_STOP_SECONDS = 40


def inspect() -> dict[str, Fault | None]:
    return {"job": None if _is_loaded(LABEL) else Fault(f"The launch agent {LABEL} is not loaded.")}


def is_current(interval: int) -> bool:
    return files.read_bytes(path_of(LABEL)) == job(interval)


def install(interval: int) -> None:
    load(LABEL, job(interval))


def remove() -> None:
    unload(LABEL)


def require_sync() -> None:
    """Local Network Privacy may stop the launch agent, though it lets an SSH login through."""
    record = host_path("last-sync.json")
    before, deadline = os.stat(record).st_mtime_ns, time.monotonic() + _SYNC_SECONDS
    programs.require("launchctl", "kickstart", "-k", f"{_domain()}/{LABEL}")
    while os.stat(record).st_mtime_ns == before:
        if time.monotonic() > deadline:
            remedy = f"{host_path('last-trigger.log')} may say why."
            raise FleetmemError("A sync works from a login, but launchd started none.", remedy)
        time.sleep(0.2)
    if error := files.read_record(record).get("error"):
        raise FleetmemError(
            f"A sync works from a login, but not from launchd: {error}",
            "On that Mac, allow Python in System Settings > Privacy & Security > Local Network. "
            'If it is not listed, set trigger = "cron".',
        )


def load(label: str, plist: bytes) -> None:
    stop(label)
    files.write_atomic(path_of(label), plist, mode=0o644)
    remedy = "Log in at this Mac's screen, and try again."
    programs.require("launchctl", "bootstrap", _domain(), path_of(label), remedy=remedy)


def stop(label: str) -> None:
    """`bootout` may return while the job is still ending."""
    programs.attempt("launchctl", "bootout", f"{_domain()}/{label}")
    deadline = time.monotonic() + _STOP_SECONDS
    while _is_loaded(label) and time.monotonic() < deadline:
        time.sleep(0.2)


def unload(label: str) -> None:
    stop(label)
    files.remove(path_of(label))


def job(interval: int) -> bytes:
    return plistlib.dumps(
        {
            "Label": LABEL,
            "ProgramArguments": [runtime.program_path(), "triggers", "run"],
            "RunAtLoad": True,
            "StartInterval": interval,
            "WatchPaths": watched.paths(),
            "ThrottleInterval": 2,
            "StandardErrorPath": host_path("last-trigger.log"),
        }
    )


def path_of(label: str) -> str:
    return os.path.expanduser(f"~/Library/LaunchAgents/{label}.plist")


def _is_loaded(label: str) -> bool:
    return programs.succeeds("launchctl", "print", f"{_domain()}/{label}")


def _domain() -> str:
    return f"gui/{os.getuid()}"
