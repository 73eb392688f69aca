"""One machine, no set-up: serve, enrol this machine and keep syncing. Installs no hooks."""

from __future__ import annotations

import argparse

from fleetmem.cli import output
from fleetmem.cli.commands import serve
from fleetmem.cli.commands.rebuild import show_plan

_SYNC_SECONDS = 15


def add_arguments(parser: argparse.ArgumentParser) -> None:
    serve.add_arguments(parser)
    parser.add_argument(
        "--demo", action="store_true", help="show three made-up hosts in a scratch vault instead"
    )
    parser.add_argument("--once", action="store_true", help="stop after the first sync")


def run(arguments: argparse.Namespace) -> int:
    from fleetmem.aggregator import demo, local_host, server, settings
    from fleetmem.aggregator.vault import rehearsal

    flags = serve.settings_from(arguments)
    if arguments.demo:
        flags["vault"] = demo.enter_scratch_home(flags.get("vault"))
    chosen = settings.load(flags)
    if arguments.dry_run:
        show_plan(rehearsal.rehearse(chosen, with_local_sessions=not arguments.demo))
        return 0
    with server.Server(chosen, any_free_port=True) as running:
        hosts = demo.enrol_hosts(running) if arguments.demo else [local_host.enrol(running)]
        failures = [host for host in hosts if not host.sync(first=True)]
        print(f"The vault is {running.aggregator.vault.root}", flush=True)
        output.notice("Open that folder in Obsidian, and start at Meta/session-history.")
        if arguments.once:
            return 1 if failures else 0
        output.notice(f"Syncing every {_SYNC_SECONDS} seconds. Press Ctrl-C to stop.")
        while not running.stopped.wait(_SYNC_SECONDS):
            for host in hosts:
                host.sync()
    return 0
