"""Which machines a shell command line reaches with ssh and its relatives.

A program that runs another, such as `sudo`, goes in `_WRAPPERS` or `_RUNNERS` of `programs`.
"""

from __future__ import annotations

from collections.abc import Iterable

MAX_CHARS = 100_000
CONNECTION_SIGNS = ("ssh", "mosh", "scp", "rsync", "sftp", "docker --context")
_COMMANDS_SHOWN = 3
_SHOWN_CHARS = 120


def targets(command: str) -> list[str]:
    """Lower-cased host names and addresses, each once. Jump hosts are not among them."""
    if not may_connect(command):
        return []
    from fleetmem.core.machines import is_name
    from fleetmem.core.touched.runs import runs

    hosts = (host.lower().rstrip(".") for run in runs(command[:MAX_CHARS]) for host in run.reaches)
    return list(dict.fromkeys(filter(is_name, hosts)))


def may_connect(script: str) -> bool:
    """The quick look, which is all that the hook before most commands has time for."""
    return any(sign in script for sign in CONNECTION_SIGNS)


def commands_reaching(machine: str, texts: Iterable[str]) -> str:
    """One line, empty if no single line of the texts reaches it."""
    from fleetmem.core.session import shorten  # the hook before a command has no time for it

    name = machine.lower()
    lines = (line.strip() for text in texts for line in text.split("\n") if name in line.lower())
    commands = [
        line
        for line in dict.fromkeys(lines)
        if any(f"{target}.".startswith(f"{name}.") for target in targets(line))
    ]
    shown = [f"$ {shorten(command, _SHOWN_CHARS)}" for command in commands[:_COMMANDS_SHOWN]]
    if len(commands) > _COMMANDS_SHOWN:
        shown.append(f"and {len(commands) - _COMMANDS_SHOWN} more")
    return " · ".join(shown)
