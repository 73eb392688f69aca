"""When no machine answers, pyinfra stops before it reads the deploy. This says why instead."""

from __future__ import annotations

import atexit

import click
from pyinfra import context
from pyinfra.api.state import State, StateStage

from deploy.rollout import members
from fleetmem.core.errors import FleetmemError


def explain_at_exit() -> None:
    atexit.register(_explain, context.ctx_state.get())


def _explain(state: State) -> None:
    if not state.initialised or state.current_stage != StateStage.Connect or not state.failed_hosts:
        return
    try:
        listed = members.read(state.inventory)
    except FleetmemError as error:
        click.echo(f"\n{error}", err=True)
        return
    if any(member.label.endswith(".invalid") for member in listed):
        remedy = "Replace the example's .invalid names in inventory/hosts.py with your machines."
    else:
        remedy = "Check that `ssh NAME true` works for each, with no password."
    click.echo(f"\nNo machine could be reached, and nothing was changed. {remedy}", err=True)
