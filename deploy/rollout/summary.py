"""What the run ends with: a row for each machine, then its failure and its warnings."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

from deploy.rollout.machine import Machine
from fleetmem.cli.output import table_lines

_HEADING = ("Machine", "Account", "Agents found", "Sessions sent", "Trigger")


def lines(machines: Sequence[Machine]) -> list[str]:
    rows = [_row(machine) for machine in machines if machine.trigger or machine.runs_aggregator]
    remarks = [
        f"{machine.host.name}: {textwrap.indent(text, '    ').strip()}"
        for machine in machines
        for text in (machine.outcome, *(f"warning: {each}" for each in machine.warnings))
        if text
    ]
    table = ["", *table_lines([_HEADING, *rows])] if rows else []
    return [*table, "", *remarks] if remarks else table


def _row(machine: Machine) -> tuple[str, ...]:
    name, account = machine.host.name, machine.facts["user"]
    if not machine.trigger:
        return name, account, "", "", ""
    new, archived = machine.sessions_after - machine.sessions_before, machine.sessions_after
    sent = f"{archived:,}" if new == archived else f"{max(new, 0):,} new, {archived:,} in all"
    return name, account, ", ".join(machine.facts["agents"]) or "none", sent, machine.trigger
