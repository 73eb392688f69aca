"""One machine, no set-up: serve, enrol this machine and keep syncing.

It changes nothing in your agents unless you give --install.
"""

from __future__ import annotations

import argparse
import getpass
import os
import time
from functools import partial
from typing import TYPE_CHECKING

from fleetmem.cli import output
from fleetmem.cli.commands import serve
from fleetmem.cli.commands.rebuild import show_plan
from fleetmem.core import control
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import fleetmem_home, host_path
from fleetmem.host import runtime, up_service
from fleetmem.host.integrations import install

if TYPE_CHECKING:
    from fleetmem.aggregator.local_host import LocalHost
    from fleetmem.aggregator.server import Server
    from fleetmem.aggregator.settings import Settings

_SYNC_SECONDS = 15
_SERVICE_START_SECONDS = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    serve.add_arguments(parser)
    either = parser.add_mutually_exclusive_group()
    either.add_argument(
        "--demo", action="store_true", help="show three made-up hosts in a scratch vault instead"
    )
    either.add_argument("--install", action="store_true", help="also wire this machine's agents")
    how_long = parser.add_mutually_exclusive_group()
    how_long.add_argument("--once", action="store_true", help="stop after the first sync")
    how_long.add_argument(
        "--service", action="store_true", help="go on in the background, and after each reboot"
    )
    how_long.add_argument("--remove-service", action="store_true", help="undo --service")
    how_long.add_argument("--unattended", action="store_true", help=argparse.SUPPRESS)
    parser.set_defaults(usage_error=parser.error)


def run(arguments: argparse.Namespace) -> int:
    if arguments.demo and arguments.service:
        arguments.usage_error("--demo cannot go with --service")
    if arguments.remove_service:
        return _remove_service(arguments.dry_run)
    if arguments.unattended:
        return serve.run_unattended(partial(_serve_unattended, arguments))
    from fleetmem.aggregator import dry_run

    chosen = _settings(arguments)
    if arguments.dry_run:
        show_plan(dry_run.plan(chosen, with_local_sessions=not arguments.demo))
        return 0
    return _as_service(arguments, chosen) if arguments.service else _up(arguments, chosen)


def _settings(arguments: argparse.Namespace) -> Settings:
    from fleetmem.aggregator import settings

    flags = serve.settings_from(arguments)
    if arguments.demo:
        from fleetmem.aggregator import demo

        flags["vault"] = demo.enter_scratch_home(flags.get("vault"))
    return settings.load(flags)


def _up(arguments: argparse.Namespace, chosen: Settings) -> int:
    from fleetmem.aggregator import demo, local_host, logs, server
    from fleetmem.aggregator.web import access

    logs.show_only_trouble()
    with server.Server(chosen, any_free_port=True) as running:
        hosts = demo.play(running) if arguments.demo else [local_host.enrol(running)]
        failures = [host for host in hosts if not host.sync(first=not arguments.demo)]
        print(f"The vault is {running.aggregator.vault.root}", flush=True)
        output.notice("Open that folder in Obsidian, and start at Meta/session-history.")
        if arguments.demo:
            output.notice(f"\nAn agent that runs `ssh nas` is told:\n{demo.briefing(hosts)}\n")
            output.notice(f"To try commands on it: export FLEETMEM_HOME={fleetmem_home()}")
            output.notice("Then, for example: fleetmem changes nas")
        else:
            if arguments.install:
                print(hosts[0].run("install"), flush=True)
            if not failures and not running.stopped.is_set():
                _show_findings(running, hosts[0])
        if arguments.once or arguments.service:
            if arguments.once and not arguments.demo:
                output.notice(_next_step(is_running=False))
            return 1 if failures or running.stopped.is_set() else 0
        link = access.sign_in_link(running.aggregator.store, running.aggregator.settings)
        print(f"The status page is {link}", flush=True)
        if not arguments.demo:
            output.notice(_next_step(is_running=True))
        output.notice(f"Syncing every {_SYNC_SECONDS} seconds. Press Ctrl-C to stop.")
        _keep_syncing(running, hosts)
    return 0


def _show_findings(running: Server, host: LocalHost) -> None:
    from fleetmem.aggregator import first_look

    aggregator = running.aggregator
    if not (found := first_look.found(aggregator)):
        if agents := install.detect(os.environ):
            output.notice(f"\nFound no sessions of {', '.join(agents)} yet.\n")
        else:
            output.notice(f"\nwarning: No agent found for {getpass.getuser()}.")
            output.notice("If you use agents under another account, run this as that one.\n")
        return
    output.notice(f"\n{found}")
    if report := first_look.learn(aggregator):
        host.sync()  # so that what was learned can be recalled at once
        for cause, remedy in report.faults:
            output.notice(f"warning: {cause} {remedy}")
    output.notice("\n".join([*first_look.learned(aggregator), ""]))


def _next_step(is_running: bool) -> str:
    statuses = install.inspect(None, runtime.program_path(), os.environ, host_path())
    if unwired := [status.agent for status in statuses if not status.installed]:
        return f"Next, to let {', '.join(unwired)} recall from it, run `fleetmem install`."
    if up_service.is_possible() and not control.has_up_service():
        first = "stop this and " if is_running else ""
        return f"Next, to keep it running across reboots, {first}run `fleetmem up --service`."
    if not is_running:
        return "Next, to keep syncing, run `fleetmem up`."
    return "Next, to add your other machines, run `fleetmem init ~/fleet`."


def _as_service(arguments: argparse.Namespace, chosen: Settings) -> int:
    """The first sync is made here, where a person sees what it finds or why it fails."""
    if control.is_rolled_out():
        raise FleetmemError(
            "The rollout runs this machine's aggregator, so it needs no other service.",
            "`fleetmem verify` says how it is, and the rollout starts it if it is down.",
        )
    up_service.require_manager()
    was_installed = control.has_up_service()
    if was_installed:
        up_service.stop()
    code = 1
    try:
        code = _up(arguments, chosen)
    finally:
        if code and was_installed:
            up_service.start()
    if code:
        return code
    listens = {"ssh": arguments.ssh_listen, "web": arguments.web_listen}
    flags = [f"--{name}-listen={address}" for name, address in listens.items() if address]
    flags += [f"--vault={chosen.vault}"] if arguments.vault else []
    if warning := up_service.install(["--unattended", *flags]):
        output.notice(f"warning: {warning}")
    print(f"The status page is {_link_once_started()}", flush=True)
    output.notice("It now runs in the background. `fleetmem up --remove-service` undoes that.")
    output.notice(_next_step(is_running=True))
    return 0


def _link_once_started() -> str:
    deadline = time.monotonic() + _SERVICE_START_SECONDS
    while time.monotonic() < deadline:
        try:
            return str(control.call("web.link"))
        except control.NotRunning:
            time.sleep(0.2)
    raise FleetmemError("The service did not start.", f"`{up_service.log_command()}` says why.")


def _serve_unattended(arguments: argparse.Namespace) -> None:
    """What the service runs. Its log must not hold the link that signs in."""
    from fleetmem.aggregator import local_host, server

    with server.Server(_settings(arguments), any_free_port=True) as running:
        host = local_host.enrol(running)
        host.sync()
        _keep_syncing(running, [host])


def _remove_service(dry_run: bool) -> int:
    if not control.has_up_service():
        print(f"There is no service for {fleetmem_home()}.")
    elif dry_run:
        print("The service would be stopped and removed.")
    else:
        up_service.remove()
        print("The service is stopped and removed. The vault and your agents' wiring stay.")
    return 0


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
