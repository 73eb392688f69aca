"""The forced command behind the aggregator's key. SSH_ORIGINAL_COMMAND names one fixed verb.

report   print this host's report as JSON; a JSON request may come on stdin
sync     start a sync in the background, and return at once
model    answer a model call on stdin, if this host's settings allow it
"""

from __future__ import annotations

import argparse
import json
import os
import sys

from fleetmem.core.errors import FleetmemError
from fleetmem.host.triggers import schedule

_MAX_REQUEST_CHARACTERS = 1_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(arguments: argparse.Namespace) -> int | None:
    verb = _VERBS.get(os.environ.get("SSH_ORIGINAL_COMMAND", ""))
    if verb is None:
        raise FleetmemError(
            "This key opens no shell and runs no other command.",
            f"Ask for one of: {', '.join(_VERBS)}.",
        )
    schedule.enter_installed_environment()
    return verb()


def _report() -> int | None:
    from fleetmem.host import report

    request = _request()
    print(json.dumps(report.current() if request is None else report.current(request)))
    return None


def _sync() -> int | None:
    from fleetmem.host import background

    background.start_sync()
    return None


def _model() -> int | None:
    from fleetmem.host.model_runner import serve

    return serve()


def _request() -> dict[str, object] | None:
    text = "" if sys.stdin.isatty() else sys.stdin.read(_MAX_REQUEST_CHARACTERS + 1)
    if not text.strip():
        return None
    try:
        request = json.loads(text) if len(text) <= _MAX_REQUEST_CHARACTERS else None
    except (ValueError, RecursionError):
        request = None
    if not isinstance(request, dict):
        raise FleetmemError(
            f"The request is not a JSON object of at most {_MAX_REQUEST_CHARACTERS:,} characters.",
            "Run the rollout, so that the aggregator and this host have the same version.",
        )
    return request


_VERBS = {"report": _report, "sync": _sync, "model": _model}
