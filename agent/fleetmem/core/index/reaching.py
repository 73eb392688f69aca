"""Picks from a session's text the commands that reached one machine."""

from __future__ import annotations

from collections.abc import Iterable

from fleetmem.core.session import shorten
from fleetmem.core.touched import targets

SHOWN = 3
COMMAND_CHARS = 120


def commands_reaching(machine: str, texts: Iterable[str]) -> str:
    """One line, empty if no single line of the texts reaches it."""
    name = machine.lower()
    lines = (line.strip() for text in texts for line in text.split("\n") if name in line.lower())
    commands = [
        line
        for line in dict.fromkeys(lines)
        if any(f"{target}.".startswith(f"{name}.") for target in targets(line))
    ]
    shown = [f"$ {shorten(command, COMMAND_CHARS)}" for command in commands[:SHOWN]]
    if len(commands) > SHOWN:
        shown.append(f"and {len(commands) - SHOWN} more")
    return " · ".join(shown)
