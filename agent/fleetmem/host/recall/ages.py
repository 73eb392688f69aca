"""How long ago, in words: a model does not know what time it is."""

from __future__ import annotations

from fleetmem.core import times

_UNITS = ((2 * 86_400, 86_400, "days"), (2 * 3600, 3600, "hours"), (2 * 60, 60, "minutes"))


def ago(at: str, now: float) -> str:
    seconds = now - times.to_seconds(at)
    for least, unit, name in _UNITS:
        if seconds >= least:
            return f"{int(seconds // unit)} {name} ago"
    return "just now"
