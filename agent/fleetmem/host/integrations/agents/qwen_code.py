"""Qwen Code."""

from __future__ import annotations

import os
from collections.abc import Mapping

from fleetmem.host.integrations.agents import common, prompts
from fleetmem.host.integrations.contract import Entry, Findings, Setup

AGENT = "qwen-code"

_HOOKS = {
    "SessionStart": None,
    "UserPromptSubmit": None,
    "PreToolUse": "run_shell_command",
    "PostToolUse": "run_shell_command",
    "PostToolUseFailure": "run_shell_command",
    "Stop": None,
}
_SYNTAX = "json+comments"


def found(environ: Mapping[str, str]) -> bool:
    return os.path.isdir(_user_folder(environ)) or common.on_path("qwen", environ)


def entries(setup: Setup) -> list[Entry]:
    root = _root(setup)
    settings = f"{root}/settings.json"
    return [
        *common.hook_entries(settings, setup, AGENT, _HOOKS, syntax=_SYNTAX),
        common.mcp_entry(settings, common.server(setup, AGENT), _SYNTAX),
        prompts.rule_block(f"{setup.workspace or root}/QWEN.md"),
        *prompts.markdown_commands(root, setup, "{{args}}"),
        *prompts.skills(root, setup),
    ]


def observe(setup: Setup) -> Findings:
    path = f"{_root(setup)}/settings.json"
    settings = common.read_json(path, _SYNTAX)
    others = common.memory_tools(path, common.hook_commands(settings.get("hooks")))
    steps = common.hooks_switched_off(path, settings)
    return Findings(other_memory_hooks=others, steps=steps, hooks_off=bool(steps))


def _user_folder(environ: Mapping[str, str]) -> str:
    return common.folder(environ, "QWEN_HOME", ".qwen")


def _root(setup: Setup) -> str:
    return f"{setup.workspace}/.qwen" if setup.workspace else _user_folder(setup.environ)
