"""Show, install or remove what starts syncs here: systemd user units, cron or launchd."""

from __future__ import annotations

import argparse
import time

from fleetmem.cli import output
from fleetmem.cli.arguments import add_json_flag
from fleetmem.host import enrolment, report, runtime, triggers
from fleetmem.host.triggers import schedule

# Turns a burst of writes into a few syncs.
_PAUSE_SECONDS = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_json_flag(parser)
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    install = actions.add_parser("install", help="install or repair them")
    install.add_argument("--use", choices=schedule.CHOICES, help="the scheduler (default auto)")
    install.add_argument("--interval", type=_interval, metavar="SECONDS", help="default 300")
    actions.add_parser("remove", help="stop syncing unattended")
    actions.add_parser("run", help="what they call: sync until the agents' stores are quiet")


def run(arguments: argparse.Namespace) -> int:
    try:
        current = schedule.load()
    except OSError as error:  # a timer's run has nobody else to tell
        report.record_failure(error, [])
        raise
    schedule.enter_environment(current.environment)
    if arguments.action == "run":
        _sync_until_quiet(follow_stores=current.kind == "systemd")
        return 0
    if arguments.action == "remove":
        triggers.remove()
        report.send_after_change()
        return 0
    if arguments.action == "install":
        enrolment.load()
        runtime.install()
        choice, interval = arguments.use or current.choice, arguments.interval or current.interval
        environment = {**schedule.agent_variables(), **current.environment}
        triggers.install(schedule.Schedule(choice, interval, environment))
        report.send_after_change()
    return _show(triggers.status(), arguments.json)


def _interval(text: str) -> int:
    least, most = schedule.MIN_INTERVAL, schedule.MAX_INTERVAL
    if not text.isdecimal() or not least <= int(text) <= most:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from {least} to {most}")
    return int(text)


def _show(status: triggers.Status, as_json: bool) -> int:
    if as_json:
        output.print_json(status._asdict())
    elif status.problem:
        output.notice(f"fleetmem: {status.problem}\nRun `{status.remedy}`.")
    elif status.kind == "none":
        print("Syncs are left to a scheduler of your own.")
    else:
        print(f"{status.kind} syncs every {status.interval} seconds.")
    if warning := triggers.fell_back():
        output.notice(f"warning: {warning}")
    return 1 if status.problem else 0


def _sync_until_quiet(follow_stores: bool) -> None:
    """systemd drops the events that come while we run, so we check for changes ourselves."""
    from fleetmem.cli.commands import sync
    from fleetmem.host.connection import Unreachable
    from fleetmem.host.triggers import systemd, watched

    synced, stores = None, watched.snapshot()
    while stores != synced:
        try:
            sync.run(argparse.Namespace(quiet=True, coalesce=True))
        except Unreachable as error:  # a laptop away from home is not a failed unit
            output.notice(str(error))
        if follow_stores:
            systemd.follow_stores()
        time.sleep(_PAUSE_SECONDS)
        synced, stores = stores, watched.snapshot()
