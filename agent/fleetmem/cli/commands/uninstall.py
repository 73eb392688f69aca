"""Unwire the agents. With no --agent or --workspace: all of them, everywhere, and the runtime.

The timer or cron entry that starts syncs goes with the runtime. This host's key, its unsent
changes and its copy of the vault stay.
"""

from __future__ import annotations

import argparse
import os

from fleetmem.cli import output, wiring_output
from fleetmem.core.home import host_path
from fleetmem.host import runtime, triggers
from fleetmem.host.integrations import install
from fleetmem.host.integrations.agents import antigravity
from fleetmem.host.report import send_after_change


def add_arguments(parser: argparse.ArgumentParser) -> None:
    wiring_output.add_selectors(parser)
    parser.add_argument(
        "--legacy",
        action="append_const",
        dest="agents",
        const=antigravity.AGENT,
        help=f"the same as --agent {antigravity.AGENT}",
    )


def run(arguments: argparse.Namespace) -> int:
    everything = not arguments.agents and not arguments.workspace
    places = [*install.workspaces(host_path()), None] if everything else [arguments.workspace]
    program, dry_run = runtime.program_path(), arguments.dry_run
    reports: wiring_output.Reports = {
        place: install.uninstall(arguments.agents, program, os.environ, host_path(), place, dry_run)
        for place in places
    }
    # An agent that is still wired needs the runtime, and so does the next attempt.
    unwired = everything and all(report.ok for report in reports.values())
    if unwired and not dry_run:
        triggers.remove()  # they would go on calling a program that is gone
    if not dry_run:  # while the code that sends it is still there
        send_after_change()
    removed = unwired and runtime.uninstall(dry_run)
    if arguments.json:
        output.print_json(wiring_output.as_json(removed, reports))
    else:
        wiring_output.show(reports, "unwired", "was not wired", dry_run)
        gone = "would be removed" if dry_run else "removed"
        print(f"runtime: {gone if removed else 'was not installed' if unwired else 'kept'}")
        if removed and os.path.isdir(host_path()):
            output.notice(f"Any key, unsent changes and copy of the vault stay in {host_path()}.")
    return wiring_output.exit_code(reports)
