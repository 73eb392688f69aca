"""Tells, after a crash between writing a note and recording it, whether the write had landed."""

from __future__ import annotations

from collections import Counter
from typing import Any

from fleetmem.core.memory.versions import line_counts, version_of


def of(before: str, after: str) -> dict[str, Any]:
    """Holds hashes only."""
    old, new = line_counts(before), line_counts(after)
    return {
        "before": version_of(before),
        "after": version_of(after),
        "at_least": {version_of(line): new[line] for line in new - old},
        "at_most": {version_of(line): new[line] for line in old - new},
    }


def has_landed(intent: dict[str, Any], text: str) -> bool:
    """Someone may have edited the note since, so the lines that were to change are counted."""
    if version_of(text) in (intent["before"], intent["after"]):
        return bool(version_of(text) == intent["after"])
    now = Counter({version_of(line): count for line, count in line_counts(text).items()})
    has_added = all(now[line] >= count for line, count in intent["at_least"].items())
    return has_added and all(now[line] <= count for line, count in intent["at_most"].items())
