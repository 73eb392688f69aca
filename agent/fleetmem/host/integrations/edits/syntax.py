"""What the editors of every format share."""

from __future__ import annotations

from fleetmem.core.errors import FleetmemError


def syntax_error(path: str, text: str, position: int, what: str) -> FleetmemError:
    """Quotes nothing from the file, which may hold keys."""
    line = text.count("\n", 0, position) + 1
    return FleetmemError(
        f"{path}, line {line}: {what}. The file was left alone.",
        "Correct it and run the command again.",
    )


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
