"""Claude Code."""

from __future__ import annotations

import os
from collections.abc import Mapping

from fleetmem.host.integrations.agents import common, prompts
from fleetmem.host.integrations.contract import Entry, Findings, Retention, Setup

AGENT = "claude-code"

_HOOKS = {
    "SessionStart": None,
    "UserPromptSubmit": None,
    "PreToolUse": "Bash",
    "PostToolUseFailure": "Bash",
    "Stop": None,
}


def found(environ: Mapping[str, str]) -> bool:
    traces = (_user_folder(environ), _user_servers(environ))
    return any(map(os.path.exists, traces)) or common.on_path("claude", environ)


def entries(setup: Setup) -> list[Entry]:
    root = f"{setup.workspace}/.claude" if setup.workspace else _user_folder(setup.environ)
    servers = f"{setup.workspace}/.mcp.json" if setup.workspace else _user_servers(setup.environ)
    return [
        *common.hook_entries(_settings_files(setup)[-1], setup, AGENT, _HOOKS),
        common.mcp_entry(servers, {"type": "stdio", **common.server(setup, AGENT)}),
        prompts.rule_file(f"{root}/rules/fleetmem.md"),
        *prompts.markdown_commands(root, setup),
        *prompts.skills(root, setup),
    ]


def observe(setup: Setup) -> Findings:
    paths = _settings_files(setup)
    days: float = 30
    others: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()
    for path in paths:
        settings = common.read_json(path)
        if isinstance(settings.get("cleanupPeriodDays"), (int, float)):
            days = settings["cleanupPeriodDays"]
        plugins = settings.get("enabledPlugins")
        enabled = [name for name in plugins if plugins[name]] if isinstance(plugins, dict) else []
        others += common.memory_tools(path, common.hook_commands(settings.get("hooks")) + enabled)
        steps += common.hooks_switched_off(path, settings)
    retention = Retention(days, f'Set "cleanupPeriodDays": 3650 in {paths[0]}.')
    return Findings(None, retention, others, steps, hooks_off=bool(steps))


def _user_folder(environ: Mapping[str, str]) -> str:
    return common.folder(environ, "CLAUDE_CONFIG_DIR", ".claude")


def _user_servers(environ: Mapping[str, str]) -> str:
    return common.folder(environ, "CLAUDE_CONFIG_DIR", ".") + "/.claude.json"


def _settings_files(setup: Setup) -> list[str]:
    """Weakest first. Ours is the last: a path of this machine does not belong in a shared file."""
    names = ("settings.json", "settings.local.json") if setup.workspace else ()
    user = f"{_user_folder(setup.environ)}/settings.json"
    return [user, *(f"{setup.workspace}/.claude/{name}" for name in names)]
