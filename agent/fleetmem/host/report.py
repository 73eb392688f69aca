"""What this host says about itself: kept after each sync, and sent with it."""

from __future__ import annotations

import time
from contextlib import suppress
from typing import Any

from fleetmem import __version__
from fleetmem.core import files, times
from fleetmem.core.home import host_path
from fleetmem.host.collector import outbox
from fleetmem.host.collector.collect import Problem

_PROBLEMS_LISTED = 20


def last_sync() -> dict[str, Any]:
    """`attempted_at`, `succeeded_at`, `error`, `problem_count`, `problems` and `welcome`."""
    return files.read_record(host_path("last-sync.json"))


def record_success(welcome: dict[str, Any], problems: list[Problem]) -> None:
    _record(problems, succeeded_at=times.now(), error=None, welcome=welcome)


def record_failure(error: Exception, problems: list[Problem]) -> None:
    with suppress(OSError):  # the failure may be a full disk, and it is the one to show
        _record(problems, error=str(error))


def current() -> dict[str, Any]:
    sync = last_sync()
    sync.pop("welcome", None)
    return {
        "version": __version__,
        "clock": time.time(),
        "last_sync": sync,
        "backlog": outbox.backlog()._asdict(),
    }


def _record(problems: list[Problem], **fields: object) -> None:
    record = {
        **last_sync(),
        **fields,
        "attempted_at": times.now(),
        "problem_count": sum(problem.times for problem in problems),
        "problems": [problem._asdict() for problem in problems[:_PROBLEMS_LISTED]],
    }
    files.write_record(host_path("last-sync.json"), record, durable=False)
