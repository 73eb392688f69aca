"""A timer, which alone is enough for correctness, and a path unit for speed."""

from __future__ import annotations

import os

from fleetmem.core import files
from fleetmem.host import runtime
from fleetmem.host.triggers import user_units, watched
from fleetmem.host.triggers.contract import Fault

SERVICE, TIMER, WATCH = "fleetmem-sync.service", "fleetmem-sync.timer", "fleetmem-sync.path"

_SERVICE = """\
[Unit]
Description=fleetmem: collect, push and pull
# By default, five runs in ten seconds would stop the watch for good.
StartLimitIntervalSec=0
# Each run revives a watch that has failed.
Wants={watch}

[Service]
Type=oneshot
ExecStart={command}
SyslogIdentifier=fleetmem
"""

_TIMER = """\
[Unit]
Description=fleetmem: sync every {interval} seconds

[Timer]
OnCalendar={calendar}
AccuracySec=1s
Persistent=true

[Install]
WantedBy=timers.target
"""

_WATCH = """\
[Unit]
Description=fleetmem: sync when an agent writes
StartLimitIntervalSec=0

[Path]
TriggerLimitIntervalSec=0
{paths}
[Install]
WantedBy=paths.target
"""


def inspect() -> dict[str, Fault | None]:
    timer, watch = user_units.running_and_enabled(TIMER, WATCH)
    logout = Fault("Lingering is off, so syncs stop at logout.", user_units.linger_command())
    return {
        "linger": None if user_units.lingers() else logout,
        "timer": None if timer else Fault(f"{TIMER} is stopped or disabled."),
        "watch": None if watch else Fault(f"{WATCH} is stopped or disabled."),
    }


def is_current(interval: int) -> bool:
    return user_units.are_written(units(interval))


def install(interval: int) -> None:
    user_units.write(units(interval))
    user_units.control("enable", TIMER, WATCH)
    user_units.control("restart", TIMER, WATCH)


def remove() -> None:
    user_units.remove(TIMER, WATCH, SERVICE)
    files.remove(os.path.expanduser(f"~/.local/share/systemd/timers/stamp-{TIMER}"))


def follow_stores() -> None:
    """A watch is not recursive, so each new project's folder has to be added to it."""
    watch = {WATCH: _watch()}
    if not user_units.are_written(watch):
        user_units.write(watch)
        user_units.control("restart", WATCH)


def units(interval: int) -> dict[str, str]:
    command = user_units.command_line(runtime.program_path(), "triggers", "run")
    return {
        SERVICE: _SERVICE.format(watch=WATCH, command=command),
        TIMER: _TIMER.format(interval=interval, calendar=_calendar(interval)),
        WATCH: _watch(),
    }


def _watch() -> str:
    lines = [f"PathModified={path.replace('%', '%%')}\n" for path in watched.paths()]
    return _WATCH.format(paths="".join(lines))


def _calendar(interval: int) -> str:
    """By the calendar, since only such a timer makes up for time spent asleep or switched off."""
    if interval < 60:
        return f"*:*:0/{interval}"
    if interval < 3600:
        return f"*:0/{interval // 60}"
    return f"0/{interval // 3600}:00" if interval < 86400 else "daily"
