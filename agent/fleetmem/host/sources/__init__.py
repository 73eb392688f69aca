"""One source for each agent's store. `contract.py` says what a source is."""

from __future__ import annotations

from fleetmem.host.sources import antigravity, claude_code
from fleetmem.host.sources.contract import Source

SOURCES: tuple[Source, ...] = (antigravity, claude_code)
