"""`host/triggers.json`: what was asked for, and which scheduler does it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import NamedTuple

from fleetmem.core import files
from fleetmem.core.home import host_path

CHOICES = ("auto", "systemd", "cron", "launchd", "none")
MIN_INTERVAL, MAX_INTERVAL = 10, 86400
# Where people's own programs are. A timer's PATH and sshd's have none of these.
_PROGRAM_FOLDERS = ("~/.local/bin", "~/bin", "/usr/local/bin", "/opt/homebrew/bin")
# The variables by which agents are told to keep their files somewhere else.
_AGENT_VARIABLES = (
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "CURSOR_CONFIG_DIR", "GEMINI_CLI_HOME"),
    *("OPENCODE_CONFIG_DIR", "OPENCODE_DB", "QWEN_HOME", "QWEN_RUNTIME_DIR"),
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME"),
)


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
    """Those that are set now, to be recorded for runs that have no login."""
    return {name: os.environ[name] for name in _AGENT_VARIABLES if os.environ.get(name)}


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
