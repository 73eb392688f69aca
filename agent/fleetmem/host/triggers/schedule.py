"""`host/triggers.json`: what was asked for, and which scheduler does it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from fleetmem.core import files
from fleetmem.core.agents import AGENTS
from fleetmem.core.home import host_path

CHOICES = ("auto", "systemd", "cron", "launchd", "none")
MIN_INTERVAL, MAX_INTERVAL = 10, 86400
# Where people's own programs are. A timer's PATH and sshd's have none of these.
_PROGRAM_FOLDERS = ("~/.local/bin", "~/bin", "/usr/local/bin", "/opt/homebrew/bin")


class Schedule(NamedTuple):
    choice: str = "auto"
    interval: int = 300
    environment: Mapping[str, str] = {}  # such as CLAUDE_CONFIG_DIR, which only a login sets
    kind: str | None = None  # the scheduler in use


def path() -> str:
    return host_path("triggers.json")


def load() -> Schedule:
    record = files.read_record(path())
    return Schedule(**{name: record[name] for name in Schedule._fields if name in record})


def save(schedule: Schedule) -> None:
    files.write_record(path(), schedule._asdict())


def agent_variables() -> dict[str, str]:
    """The variables now set that move agents' files. A timer's run has no login to set them."""
    names = (name for agent in AGENTS for name in agent.variables)
    return {name: os.environ[name] for name in names if os.environ.get(name)}


def enter_installed_environment() -> None:
    """To see what a timer's sync sees."""
    with suppress(PermissionError):  # which the probe `access` is about to name
        enter_environment(load().environment)


def enter_environment(environment: Mapping[str, str]) -> None:
    """Make this process see the agents as the user's own shell does."""
    own = {name: os.path.expanduser(value) for name, value in environment.items()}
    folders = [
        *own.pop("PATH", "").split(":"),
        *os.environ.get("PATH", os.defpath).split(":"),
        *_PROGRAM_FOLDERS,
    ]
    search_path = dict.fromkeys(os.path.expanduser(folder) for folder in folders if folder)
    os.environ.update(own, PATH=":".join(search_path))
