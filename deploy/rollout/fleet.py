"""One run over the fleet. pyinfra reads the deploy file once for each machine; this is shared."""

from __future__ import annotations

import atexit
import sys
from collections.abc import Callable, Iterator
from functools import cache
from threading import RLock

import click
from pyinfra import context, logger
from pyinfra.api import FunctionCommand, Host, State, operation

from deploy.rollout import logins, members, summary
from deploy.rollout.machine import Machine
from deploy.rollout.registry import Registry
from fleetmem.core.errors import FleetmemError


class Fleet:
    def __init__(self, state: State) -> None:
        self.state = state
        self.machines = {
            member.label: Machine(state.inventory.get_host(member.label), member)
            for member in members.read(state.inventory)
        }
        self.aggregator = next(m for m in self.machines.values() if m.member.is_aggregator)
        self.registry = Registry(self.aggregator)
        self.engine = self.vault = ""  # how the aggregator runs and where it writes, once checked
        self.closing_lines: list[str] | None = None
        self._lock = RLock()

    @property
    def dry_run(self) -> bool:
        """pyinfra also goes through every step before it asks whether to go on."""
        return not self.state.is_executing

    def reach_aggregator(self) -> None:
        """Hosts are enrolled there, even when --limit leaves it out."""
        host = self.aggregator.host
        with self._lock:
            if not self.state.is_host_in_limit(host):
                host.connect()
            if not host.connected:
                cause = f"There is no login on the aggregator, {host.name}."
                raise FleetmemError(cause, logins.explain_failure(host))
            if host in self.state.failed_hosts:
                cause = f"The aggregator, {host.name}, has failed."
                raise FleetmemError(cause, "Put that right first.")
            self.aggregator.survey()

    def is_aggregator_too(self, machine: Machine) -> bool:
        """Whether the inventory's aggregator is this very account, under another name."""
        same = ("hostname", "machine_id", "fleetmem_home")
        theirs = self.aggregator.facts
        return bool(theirs) and all(machine.facts[fact] == theirs[fact] for fact in same)

    def passes(self, machine: Machine, check: Step) -> bool:
        """A machine that fails its check drops out before any change, and the others go on."""
        try:
            check(self, machine)
        except FleetmemError as error:
            _report_failure(machine, error)
            self.state.fail_hosts({machine.host})
            return False
        for warning in machine.warnings:  # now, since pyinfra is about to ask whether to go on
            logger.warning(f"{machine.host.print_prefix}{warning}")
        return True

    def chosen(self) -> list[Machine]:
        return [each for each in self.machines.values() if self.state.is_host_in_limit(each.host)]

    def print_summary(self) -> None:
        for machine in self.chosen():
            if not machine.outcome and machine.host in self.state.failed_hosts:
                machine.outcome = f"FAILED: {logins.explain_failure(machine.host)}"
        if lines := summary.lines(self.chosen()):
            click.echo("\n".join([*lines, *(self.closing_lines or [])]), err=True)


Step = Callable[[Fleet, Machine], None]


def current() -> tuple[Fleet, Machine]:
    fleet = _fleet_of(context.ctx_state.get())
    return fleet, fleet.machines[context.host.name]


@cache
def _fleet_of(state: State) -> Fleet:
    try:
        fleet = Fleet(state)
    except FleetmemError as error:
        click.echo(f"\n{error}", err=True)  # raised, it would read as a bug in this file
        sys.exit(1)
    atexit.register(fleet.print_summary)
    if not logins.is_watched():
        logger.warning(
            "pyinfra did not read our config.py, so it accepts unknown host keys whatever "
            "~/.ssh/config says. Run it from the folder that holds that file."
        )
    if "--dry" in sys.argv:
        state.check_for_changes = True  # or, with -y, nothing would be listed
    return fleet


@operation()
def converge(step: Step) -> Iterator[FunctionCommand]:
    """A step observes and acts in one trip. What is yielded tells pyinfra how that went."""
    fleet, machine = current()
    failure = None
    try:
        step(fleet, machine)
    except FleetmemError as error:
        failure = error
    changes = machine.take_changes()
    for change in changes:
        logger.info(f"{machine.host.print_prefix}{'would ' if fleet.dry_run else ''}{change}")
    if failure and fleet.dry_run:
        logger.warning(f"{machine.host.print_prefix}as things stand: {failure}")
    elif failure:
        _report_failure(machine, failure)
    if changes or failure:
        yield FunctionCommand(_conclude, (failure is None,), {})


def _conclude(state: State, host: Host, succeeded: bool) -> bool:
    return succeeded


def _report_failure(machine: Machine, error: FleetmemError) -> None:
    machine.outcome = f"FAILED: {error}"
    logger.error(f"{machine.host.print_prefix}{error}")
