"""A made-up fortnight in a home lab."""

from __future__ import annotations

import time
import tomllib
import uuid
from pathlib import Path
from typing import Any

from fleetmem.core import times
from fleetmem.core.project import identify

_STORY = tomllib.loads(Path(__file__).with_name("story.toml").read_text(encoding="utf-8"))
_SECONDS_PER_STEP = 40

HOSTS = sorted({session["host"] for session in _STORY["session"]})
MEMORY: list[list[str]] = _STORY["memory"]  # a host, and a command to run there


def sessions_of(host: str) -> list[dict[str, Any]]:
    return [_session(told) for told in _STORY["session"] if told["host"] == host]


def _session(told: dict[str, Any]) -> dict[str, Any]:
    start = time.time() - told["hours_ago"] * 3600
    remote = f"git@git.example:lab/{told['project']}.git"
    return {
        "agent": told["agent"],
        "id": str(uuid.uuid5(uuid.NAMESPACE_URL, told["title"])),
        "title": told["title"],
        "cwd": f"/home/dev/src/{told['project']}",
        "project": identify("/no/such/checkout", remote=remote),
        "branch": "main",
        "events": [
            {"at": times.from_seconds(start + number * _SECONDS_PER_STEP), **_event(*step)}
            for number, step in enumerate(told["steps"])
        ],
    }


def _event(kind: str, text: str, error: str | None = None) -> dict[str, Any]:
    if kind == "edit":
        return {"type": kind, "path": text}
    outcome = {"failed": True, "exit_code": 1, "error": error} if error else {}
    return {"type": kind, "text": text, **outcome}
