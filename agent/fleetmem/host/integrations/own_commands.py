"""Tells the text of our own commands from what a person typed.

OpenCode and Qwen Code record a command's whole text as the user's prompt.
"""

from __future__ import annotations

_OPENING, _CLOSING = "<fleetmem-command>", "</fleetmem-command>"


def marked(name: str, arguments: str, body: str) -> str:
    return f"{_OPENING}/{name} {arguments}{_CLOSING}\n\n{body}"


def as_typed(prompt: str) -> str | None:
    """The command line behind one of our commands' text. None for any other prompt."""
    line, closed, _ = prompt.partition(_CLOSING)
    if not closed or not line.lstrip().startswith(f"{_OPENING}/fleetmem-"):
        return None
    return line.strip().removeprefix(_OPENING)
