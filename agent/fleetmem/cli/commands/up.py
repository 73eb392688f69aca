"""One machine, no set-up: serve, enrol this machine and keep syncing. Installs no hooks."""

from __future__ import annotations

import argparse
import os
import time
from typing import TYPE_CHECKING

from fleetmem.cli import output
from fleetmem.cli.commands import serve
from fleetmem.cli.commands.rebuild import show_plan
from fleetmem.core.home import fleetmem_home, host_path

if TYPE_CHECKING:
    from fleetmem.aggregator.local_host import LocalHost
    from fleetmem.aggregator.server import Server

_SYNC_SECONDS = 15


def add_arguments(parser: argparse.ArgumentParser) -> None:
    serve.add_arguments(parser)
    either = parser.add_mutually_exclusive_group()
    either.add_argument(
        "--demo", action="store_true", help="show three made-up hosts in a scratch vault instead"
    )
    either.add_argument("--install", action="store_true", help="also wire this machine's agents")
    parser.add_argument("--once", action="store_true", help="stop after the first sync")


def run(arguments: argparse.Namespace) -> int:
    from fleetmem.aggregator import dry_run, local_host, server, settings
    from fleetmem.aggregator.web import access

    flags = serve.settings_from(arguments)
    if arguments.demo:
        from fleetmem.aggregator import demo

        flags["vault"] = demo.enter_scratch_home(flags.get("vault"))
    chosen = settings.load(flags)
    if arguments.dry_run:
        show_plan(dry_run.plan(chosen, with_local_sessions=not arguments.demo))
        return 0
    with server.Server(chosen, any_free_port=True) as running:
        hosts = demo.play(running) if arguments.demo else [local_host.enrol(running)]
        failures = [host for host in hosts if not host.sync(first=not arguments.demo)]
        print(f"The vault is {running.aggregator.vault.root}", flush=True)
        output.notice("Open that folder in Obsidian, and start at Meta/session-history.")
        if arguments.demo:
            output.notice(f"\nAn agent that runs `ssh nas` is told:\n{demo.briefing(hosts)}\n")
            output.notice(f"To try commands on it: export FLEETMEM_HOME={fleetmem_home()}")
            output.notice("Then, for example: fleetmem changes nas")
        elif arguments.install:
            print(hosts[0].run("install"), flush=True)
        else:
            _offer_wiring()
        if arguments.once:
            return 1 if failures else 0
        link = access.sign_in_link(running.aggregator.store, running.aggregator.settings)
        print(f"The status page is {link}", flush=True)
        output.notice(f"Syncing every {_SYNC_SECONDS} seconds. Press Ctrl-C to stop.")
        _keep_syncing(running, hosts)
    return 0


def _offer_wiring() -> None:
    from fleetmem.host import runtime
    from fleetmem.host.integrations import install

    statuses = install.inspect(None, runtime.program_path(), os.environ, host_path())
    if unwired := [status.agent for status in statuses if not status.installed]:
        output.notice(
            f"To let {', '.join(unwired)} recall from it, run `fleetmem install`, "
            "or start with --install."
        )


def _keep_syncing(running: Server, hosts: list[LocalHost]) -> None:
    """At intervals, and at once when a note in Meta/ changes."""
    due = time.monotonic() + _SYNC_SECONDS

    def hasten(changes: dict[str, str | None]) -> None:
        nonlocal due
        if any(path.startswith("Meta/") and "session-history" not in path for path in changes):
            due = 0

    running.aggregator.catalog.listeners.append(hasten)
    while not running.stopped.wait(0.5):
        if time.monotonic() >= due:
            due = time.monotonic() + _SYNC_SECONDS
            for host in hosts:
                host.sync()
