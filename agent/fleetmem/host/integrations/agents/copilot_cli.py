"""GitHub Copilot CLI."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from fleetmem.host.integrations.agents import common, prompts
from fleetmem.host.integrations.contract import Entry, Findings, Setup

AGENT = "copilot-cli"

_EVENTS = ("sessionStart", "userPromptSubmitted", "postToolUse", "preCompact", "agentStop")


def found(environ: Mapping[str, str]) -> bool:
    # Not by the PATH: other programs are named `copilot` too.
    return os.path.isdir(_user_folder(environ))


def entries(setup: Setup) -> list[Entry]:
    root = _root(setup)
    hooks = {event: [_handler(setup, event)] for event in _EVENTS}
    hooks["preToolUse"] = [{**_handler(setup, "preToolUse"), "matcher": "bash"}]
    servers = f"{root}/mcp.json" if setup.workspace else f"{root}/mcp-config.json"
    return [
        common.json_file("hooks", f"{root}/hooks/fleetmem.json", {"version": 1, "hooks": hooks}),
        common.mcp_entry(servers, {"type": "local", **common.server(setup, AGENT), "tools": ["*"]}),
        prompts.rule_block(f"{root}/copilot-instructions.md"),
        *prompts.skills(root, setup, with_commands=True),
    ]


def observe(setup: Setup) -> Findings:
    folder = f"{_root(setup)}/hooks"
    others: tuple[str, ...] = ()
    for name in common.names_in(folder):
        if name.endswith(".json"):
            commands = common.hook_commands(common.read_json(f"{folder}/{name}", "jsonc"))
            others += common.memory_tools(f"{folder}/{name}", commands)
    path = f"{_user_folder(setup.environ)}/settings.json"
    steps = common.hooks_switched_off(path, common.read_json(path, "jsonc"))
    return Findings(other_memory_hooks=others, steps=steps, hooks_off=bool(steps))


def _handler(setup: Setup, event: str) -> dict[str, Any]:
    command = common.hook_command(setup.program, AGENT, event)
    return {"type": "command", "bash": command, "timeoutSec": common.HOOK_SECONDS}


def _user_folder(environ: Mapping[str, str]) -> str:
    return common.folder(environ, "COPILOT_HOME", ".copilot")


def _root(setup: Setup) -> str:
    return f"{setup.workspace}/.github" if setup.workspace else _user_folder(setup.environ)
