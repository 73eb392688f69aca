"""Starts a sync that outlives its caller and holds none of its pipes."""

from __future__ import annotations

import os
import sys

from fleetmem.core.home import host_path

_RUN_SYNC = (
    "import sys; sys.path.insert(0, sys.argv.pop(1)); from fleetmem.cli.main import run; run()"
)


def start_sync() -> bool:
    """Returns at once; False if this host has not joined. A failure shows in `last_sync`."""
    if not os.path.exists(host_path("enrolment.json")):
        return False
    source_root = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    command = [sys.executable, "-I", "-S", "-X", "utf8", "-c", _RUN_SYNC, source_root]
    # Forked twice, so that the caller has no child to reap. Hooks cannot afford subprocess.
    child = os.fork()
    if child == 0:
        try:
            os.setsid()
            if os.fork() == 0:
                _detach()
                os.execv(sys.executable, [*command, "sync", "--quiet", "--coalesce"])
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    return True


def _detach() -> None:
    os.environ["FLEETMEM_HOME"] = os.path.dirname(host_path())
    os.chdir("/")
    null = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(null, stream)
    os.closerange(3, 1024)
