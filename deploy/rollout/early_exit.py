"""pyinfra reads the deploy only for machines that it has reached. This says why there were none."""

from __future__ import annotations

import atexit
import os
import sys

import click
from pyinfra import context
from pyinfra.api.state import State, StateStage

from deploy.rollout import inventory_file, logins, members
from fleetmem.core.errors import FleetmemError


def explain_at_exit() -> None:
    if fault := inventory_file.syntax_fault():  # pyinfra would ask for a bug report
        sys.exit(f"Nothing was changed. Correct the inventory:\n  {fault}")
    atexit.register(_explain, context.ctx_state.get())


def _explain(state: State) -> None:
    if not state.initialised:
        return
    chosen = [host for host in state.inventory if state.is_host_in_limit(host)]
    if _ended_at_the_question(state):
        click.echo("\nNothing was changed. To agree, press Enter alone, or add -y.", err=True)
    if chosen and (state.current_stage != StateStage.Connect or not state.failed_hosts):
        return
    try:
        explanation = _why(state, members.read(state.inventory), len(chosen))
    except FleetmemError as error:
        explanation = str(error)
    click.echo(f"\n{explanation}", err=True)
    if not chosen:
        os._exit(1)  # pyinfra takes that for a success


def _ended_at_the_question(state: State) -> bool:
    asks = not {"--dry", "--json"} & set(sys.argv) and state.check_for_changes
    return bool(asks and state.current_stage == StateStage.Prepare and state.op_meta)


def _why(state: State, listed: list[members.Member], chosen: int) -> str:
    if not chosen:
        names = ", ".join(member.label for member in listed)
        return f"No machine was chosen, so nothing was changed. The inventory has {names}."
    names_by_cause: dict[str, list[str]] = {}
    for host in sorted(state.failed_hosts, key=lambda host: host.name):
        names_by_cause.setdefault(logins.explain_failure(host), []).append(host.name)
    lines = [f"{', '.join(names)}: {cause}" for cause, names in names_by_cause.items()]
    if len(state.failed_hosts) == chosen:
        return "\n".join([*lines, "No machine could be reached, and nothing was changed."])
    return "\n".join([*lines, "Nothing was changed. With -y, the others go on."])
