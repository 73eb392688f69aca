"""The sections of a project's index.md that a host reads back for the start packet."""

from __future__ import annotations

import re
from collections.abc import Iterator

from fleetmem.core.memory.outline import Outline

ROUTINES = "How it is built and checked"
FILES = "Files most worked on"
NEW_RULES = "Rules said since the last nightly run"

_SOURCE = re.compile(r" \(([^()\[\]]*)\[\[([^\[\]|]+)\|([^\[\]]*)\]\]\)$")


def bullet(text: str, source: str, link: str) -> str:
    """All three are Markdown already."""
    return f"- {text} ({source}{link})"


def bullets(note: str, heading: str) -> Iterator[tuple[str, str, str | None]]:
    """The text, source and linked note of each. One that a person typed there counts too."""
    for block in Outline(note).blocks():
        if block.is_bullet and block.titles[-1:] == [heading]:
            found = _SOURCE.search(block.text)
            if found:
                yield block.text[: found.start()], found[1] + found[3], f"{found[2]}.md"
            else:
                yield block.text, "", None
