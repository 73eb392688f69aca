"""One run over the fleet. pyinfra reads the deploy file once for each machine; this is shared."""

from __future__ import annotations

import atexit
import sys
import textwrap
from collections.abc import Callable, Iterator
from functools import cache
from threading import RLock

import click
from pyinfra import context, logger
from pyinfra.api import FunctionCommand, Host, State, operation
from pyinfra.api.exceptions import PyinfraError

from deploy.rollout import members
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
            if not host.connected or host in self.state.failed_hosts:
                raise FleetmemError(
                    f"The aggregator, {host.name}, has failed or cannot be reached.",
                    "Put that right first.",
                )
            self.aggregator.survey()

    def passes(self, machine: Machine, check: Step) -> bool:
        """A machine that fails its check drops out before any change, and the others go on."""
        try:
            check(self, machine)
        except FleetmemError as error:
            _report_failure(machine, error)
            self.state.fail_hosts({machine.host})
            return False
        return True

    def print_summary(self) -> None:
        lines = []
        for machine in self.machines.values():
            if not self.state.is_host_in_limit(machine.host):
                continue
            outcome = machine.outcome
            if not outcome and machine.host in self.state.failed_hosts:
                remedy = f"Check that `ssh {machine.host.name} true` works, with no password."
                outcome = f"FAILED: it could not be reached. {remedy}"
            for text in filter(None, [outcome, *(f"warning: {w}" for w in machine.warnings)]):
                lines.append(f"{machine.host.name}: {textwrap.indent(text, '    ').strip()}")
        if lines:
            click.echo("\n".join(["", *lines, *(self.closing_lines or [])]), err=True)


Step = Callable[[Fleet, Machine], None]


def current() -> tuple[Fleet, Machine]:
    fleet = _fleet_of(context.ctx_state.get())
    return fleet, fleet.machines[context.host.name]


@cache
def _fleet_of(state: State) -> Fleet:
    try:
        fleet = Fleet(state)
    except FleetmemError as error:
        raise PyinfraError(str(error)) from None
    atexit.register(fleet.print_summary)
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
