"""Accept syncs over SSH, write the vault and serve the status page, until stopped."""

from __future__ import annotations

import argparse
import os
import signal
import sys
import time
from functools import partial
from typing import Any, Callable

from fleetmem.cli import output
from fleetmem.cli.commands.rebuild import show_plan
from fleetmem.core import control
from fleetmem.core.errors import FleetmemError
from fleetmem.core.faults import explain_fault
from fleetmem.core.home import runs_as

_SECONDS_BETWEEN_STARTS = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--vault", metavar="DIR", help="the folder that Obsidian opens")
    parser.add_argument(
        "--subfolder", metavar="NAME", help="put Sessions, Projects and Hosts under this folder"
    )
    parser.add_argument("--ssh-listen", metavar="ADDR:PORT", help="default 127.0.0.1:7722")
    parser.add_argument("--web-listen", metavar="ADDR:PORT", help="default 127.0.0.1:7780")
    parser.add_argument(
        "--dry-run", action="store_true", help="list what would be written, and any collisions"
    )


def settings_from(arguments: argparse.Namespace) -> dict[str, Any]:
    flags = {
        "vault": arguments.vault,
        "subfolder": arguments.subfolder,
        "ssh": arguments.ssh_listen and {"listen": arguments.ssh_listen},
        "web": arguments.web_listen and {"listen": arguments.web_listen},
    }
    return {name: value for name, value in flags.items() if value}


def run(arguments: argparse.Namespace) -> int:
    if runs_as() and not arguments.dry_run:
        return run_unattended(partial(_serve, arguments))
    _serve(arguments)
    return 0


def run_unattended(serve: Callable[[], object]) -> int:
    """Nobody is watching, so a failed start sends an alert."""
    try:
        serve()
    except Exception as error:
        failure = explain_fault(error)
        if failure is None:
            raise
        _give_up(failure)
        return 1
    return 0


def _serve(arguments: argparse.Namespace) -> None:
    from fleetmem.aggregator import dry_run, server, settings
    from fleetmem.aggregator.logs import log

    chosen = settings.load(settings_from(arguments))
    if arguments.dry_run:
        show_plan(dry_run.plan(chosen))
        return
    with server.Server(chosen) as running:
        log.info("`fleetmem page` prints a link that signs in to the status page")
        # A signal that lands on another thread is handled only when this one next wakes.
        while not running.stopped.wait(1):
            pass


def _give_up(failure: FleetmemError) -> None:
    from fleetmem.aggregator.health import failed_start

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    output.notice(f"{control.CANNOT_START} {failure}")
    failed_start.announce(failure)
    if os.getpid() == 1:
        # Podman starts it again at once, for ever, and can lose hold of its ports meanwhile.
        time.sleep(_SECONDS_BETWEEN_STARTS)
