"""One source for each agent's store. `contract.py` says what a source is."""

from __future__ import annotations

from fleetmem.host.sources import (
    antigravity,
    claude_code,
    codex,
    copilot_cli,
    cursor_cli,
    gemini_cli,
    opencode,
    qwen_code,
)
from fleetmem.host.sources.contract import Source

SOURCES: tuple[Source, ...] = (
    antigravity,
    claude_code,
    codex,
    gemini_cli,
    opencode,
    qwen_code,
    copilot_cli,
    cursor_cli,
)
