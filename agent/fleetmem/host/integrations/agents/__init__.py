"""Where each agent keeps its settings, and what we put there."""

from __future__ import annotations

from fleetmem.host.integrations.agents import (
    antigravity,
    claude_code,
    codex,
    copilot_cli,
    cursor_cli,
    gemini_cli,
    opencode,
    qwen_code,
)
from fleetmem.host.integrations.contract import Integration

_MODULES: tuple[Integration, ...] = (
    antigravity,
    claude_code,
    codex,
    gemini_cli,
    opencode,
    qwen_code,
    copilot_cli,
    cursor_cli,
)
INTEGRATIONS = {module.AGENT: module for module in _MODULES}
