"""A note's exact text: its version, its lines, and how it reads."""

from __future__ import annotations

from collections import Counter

from fleetmem.core import digests, vault_paths
from fleetmem.core.notes.reading import readable


def version_of(text: str) -> str:
    return digests.of_bytes(vault_paths.encode(text))[:16]


def line_counts(text: str) -> Counter[str]:
    """Of the lines that are not blank, whatever an editor did to their endings."""
    return Counter(filter(None, map(str.strip, text.split("\n"))))


def added_lines(before: str, after: str) -> list[str]:
    return list(line_counts(after) - line_counts(before))


def as_read(text: str) -> str:
    """A note's exact text as a reader should see it, whatever encoding it was saved in."""
    return readable(vault_paths.encode(text))
