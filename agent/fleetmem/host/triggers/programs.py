"""Runs systemctl, crontab and the like, from any environment."""

from __future__ import annotations

import os
import shlex
import subprocess

from fleetmem.core.errors import FleetmemError

_PATIENCE_SECONDS = 120


def attempt(*argv: str, text: str = "") -> subprocess.CompletedProcess[str]:
    """A program that is missing or hangs has failed like any other."""
    # `su`, cron and an sshd without PAM do not say where the user's systemd is.
    environ = {**os.environ, "XDG_RUNTIME_DIR": f"/run/user/{os.getuid()}", "LC_ALL": "C"}
    try:
        done = subprocess.run(
            argv,
            input=os.fsencode(text),
            capture_output=True,
            env=environ,
            timeout=_PATIENCE_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(argv, 127, "", str(error))
    printed = os.fsdecode(done.stdout), os.fsdecode(done.stderr)
    return subprocess.CompletedProcess(argv, done.returncode, *printed)


def succeeds(*argv: str) -> bool:
    return attempt(*argv).returncode == 0


def require(*argv: str, text: str = "", remedy: str) -> None:
    done = attempt(*argv, text=text)
    if done.returncode:
        raise FleetmemError(f"`{shlex.join(argv)}` failed: {done.stderr.strip()}", remedy)
