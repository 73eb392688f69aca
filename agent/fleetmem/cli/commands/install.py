"""Put the runtime at $FLEETMEM_HOME/bin/fleetmem, and wire the agents found or those named.

Each agent gets hooks, an MCP entry, a short rule, commands and skills. It is safe to run again.
"""

from __future__ import annotations

import argparse
import os
import shlex
import shutil

from fleetmem.cli import output, wiring_output
from fleetmem.core.home import host_path
from fleetmem.host import enrolment, report, runtime
from fleetmem.host.integrations import install


def add_arguments(parser: argparse.ArgumentParser) -> None:
    wiring_output.add_selectors(parser)
    parser.add_argument(
        "--legacy",
        action="store_true",
        help="wire Antigravity as an older IDE without hooks: the MCP entry and a rule",
    )
    parser.add_argument("--no-agents", action="store_true", help="install only the runtime")
    parser.set_defaults(usage_error=parser.error)


def run(arguments: argparse.Namespace) -> int:
    if arguments.no_agents and (arguments.agents or arguments.workspace or arguments.legacy):
        arguments.usage_error("--no-agents cannot go with --agent, --workspace or --legacy")
    if arguments.workspace and not os.path.isdir(arguments.workspace):
        arguments.usage_error(f"the workspace {arguments.workspace} is not a folder")
    runtime_changed = runtime.install(arguments.dry_run)
    reports: wiring_output.Reports = {}
    if not arguments.no_agents:
        reports[arguments.workspace] = install.install(
            arguments.agents,
            runtime.program_path(),
            os.environ,
            host_path(),
            arguments.workspace,
            arguments.legacy,
            arguments.dry_run,
        )
    if not (arguments.no_agents or arguments.workspace):
        reports |= install.update_workspaces(
            arguments.agents, runtime.program_path(), os.environ, host_path(), arguments.dry_run
        )
    if arguments.json:
        output.print_json(wiring_output.as_json(runtime_changed, reports))
    else:
        _show(runtime_changed, reports, arguments.dry_run)
    if not arguments.dry_run:
        report.send_after_change()
    return wiring_output.exit_code(reports)


def _show(runtime_changed: bool, reports: wiring_output.Reports, dry_run: bool) -> None:
    installed = "would be installed" if dry_run else "installed"
    print(f"runtime: {installed if runtime_changed else 'up to date'} at {runtime.program_path()}")
    wiring_output.show(reports, "wired", "up to date", dry_run)
    if not dry_run:
        for hint in _hints(reports):
            output.notice(hint)


def _hints(reports: wiring_output.Reports) -> list[str]:
    hints = []
    if any(not each.outcomes for each in reports.values()):
        hints.append("No agent was found here. Install again when there is one, or use --agent.")
    if any(each.changed for each in reports.values()):
        hints.append("Agents that are running take this up when they next start.")
    if not shutil.which("fleetmem"):
        link = runtime.link_path()
        program = link if os.path.exists(link) else runtime.program_path()
        folder = shlex.quote(os.path.dirname(program))
        hints.append(f'To type `fleetmem`, add to your profile: export PATH={folder}:"$PATH"')
    if not enrolment.is_joined():
        hints.append("Nothing is shared until you run `fleetmem join`, or `fleetmem up`.")
    return hints
