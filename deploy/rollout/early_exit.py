"""pyinfra reads the deploy only for machines that it has reached. This says why there were none."""

from __future__ import annotations

import atexit
import os

import click
from pyinfra import context
from pyinfra.api.state import State, StateStage

from deploy.rollout import members
from fleetmem.core.errors import FleetmemError


def explain_at_exit() -> None:
    atexit.register(_explain, context.ctx_state.get())


def _explain(state: State) -> None:
    if not state.initialised:
        return
    chosen = [host for host in state.inventory if state.is_host_in_limit(host)]
    if chosen and (state.current_stage != StateStage.Connect or not state.failed_hosts):
        return
    try:
        explanation = _why(state, members.read(state.inventory), len(chosen))
    except FleetmemError as error:
        explanation = str(error)
    click.echo(f"\n{explanation}", err=True)
    if not chosen:
        os._exit(1)  # pyinfra takes that for a success


def _why(state: State, listed: list[members.Member], chosen: int) -> str:
    if not chosen:
        names = ", ".join(member.label for member in listed)
        return f"No machine was chosen, so nothing was changed. The inventory has {names}."
    failed = sorted(host.name for host in state.failed_hosts)
    if any(name.endswith(".invalid") for name in failed):
        remedy = "Replace the example's .invalid names in inventory/hosts.py with your machines."
    else:
        remedy = "Check that `ssh NAME true` works for each, with no password."
    if len(failed) == chosen:
        return f"No machine could be reached, and nothing was changed. {remedy}"
    return (
        f"{', '.join(failed)} could not be reached, and nothing was changed. {remedy} "
        "With -y, the others go on."
    )
