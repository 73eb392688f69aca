"""Times as we store them: UTC text in whole seconds, which sorts as it reads."""

from __future__ import annotations

import re
import time
from datetime import datetime, timedelta, timezone

_FORMAT = "%Y-%m-%dT%H:%M:%SZ"
_ISO = re.compile(
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)? ?(?:Z|([+-])(\d\d):?(\d\d)?)?",
    re.ASCII,
)
_LAST_SECOND = 253_402_300_799  # the end of the year 9999
_MILLISECONDS_FROM = 100_000_000_000  # as seconds, this would be the year 5138


def now() -> str:
    return from_seconds(time.time())


def from_seconds(seconds: float) -> str:
    return time.strftime(_FORMAT, time.gmtime(seconds))


def now_for_names() -> str:
    return time.strftime("%Y-%m-%d-%H%M%S", time.gmtime())


def to_seconds(stored: str) -> float:
    return datetime.fromisoformat(stored[:19]).replace(tzinfo=timezone.utc).timestamp()


def normalize(value: object) -> str | None:
    """Read ISO or Go text, or a Unix time in seconds or milliseconds. Nonsense gives None.

    Text without a zone is UTC. Times before 1971 are how programs say "never".
    """
    if isinstance(value, str):
        return _from_text(value)
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        seconds = value // 1000 if value >= _MILLISECONDS_FROM else value
        return from_seconds(seconds) if 365 * 86_400 <= seconds <= _LAST_SECOND else None
    return None


def _from_text(text: str) -> str | None:
    match = _ISO.match(text)
    if not match or text < "1971":
        return None
    try:
        moment = datetime.fromisoformat(text[:19])
        if not match.lastindex:
            return f"{text[:10]}T{text[11:19]}Z"
        sign, hours, minutes = match.groups()
        offset = timedelta(hours=int(hours), minutes=int(minutes or 0))
        return (moment - offset if sign == "+" else moment + offset).isoformat() + "Z"
    except (ValueError, OverflowError):
        return None
