"""Reads the ends of a period: a date, a time, or a span back from now. All are in UTC."""

from __future__ import annotations

import re
import time
from datetime import datetime

from fleetmem.core.durations import DAY, HOUR, MINUTE
from fleetmem.core.errors import FleetmemError

_UNITS = {"min": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY, "mo": 30 * DAY, "y": 365 * DAY}
_DAYS_BACK = {"today": 0, "yesterday": 1}
_SPAN = r"([0-9]{1,6}) ?(min|h|d|w|mo|y)(?:s|utes?|ours?|ays?|eeks?|nths?|ears?)?(?: ago)?"
_WRITTEN = r"[0-9]{4}(-\d\d(-\d\d(t\d\d:\d\d(:\d\d)?)?)?)?"
_EARLIEST = "0001-01-01T00:00:00"


def bound(text: str, now: float | None = None) -> str:
    """The beginning of a stored time: "2026-10" stands for all of that month."""
    now = time.time() if now is None else now
    typed = text.strip().lower()
    if typed in _DAYS_BACK:
        return _written(now - _DAYS_BACK[typed] * DAY)[:10]
    if span := re.fullmatch(_SPAN, typed):
        return _written(now - int(span[1]) * _UNITS[span[2]])
    typed = re.sub(r"(\.\d+)?(z|\+00:00)?$", "", typed.replace(" ", "t"))
    if re.fullmatch(_WRITTEN, typed) and _exists(typed.upper()):
        return typed.upper()
    raise FleetmemError(
        f"{text[:80]!r} is not a date or a span.",
        "Write a date (2026-10-11, 2026-10, yesterday) or a span (30min, 12h, 7d, 2w, 3mo, 1y).",
    )


def _written(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(max(seconds, 0)))


def _exists(beginning: str) -> bool:
    try:
        datetime.fromisoformat(beginning + _EARLIEST[len(beginning) :])
    except ValueError:
        return False
    return True
