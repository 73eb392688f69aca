"""Gemini CLI."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping

from fleetmem.host.integrations.agents import common, prompts
from fleetmem.host.integrations.contract import Entry, Findings, Retention, Setup
from fleetmem.host.integrations.hooks.common import dig, text_at

AGENT = "gemini-cli"

# No SessionStart: text from it makes Gemini CLI lose a `-p` prompt when the session is resumed.
_HOOKS = {
    "BeforeAgent": None,
    "BeforeTool": "run_shell_command",
    "AfterTool": "run_shell_command",
    "PreCompress": "manual",
    "AfterAgent": None,
}
_SYNTAX = "json+comments"
_DAYS_IN = {"h": 1 / 24, "d": 1, "w": 7, "m": 30}


def found(environ: Mapping[str, str]) -> bool:
    folder = _user_folder(environ)
    names = common.names_in(folder)
    # Antigravity lives in the same folder.
    shared = any(name == "config" or name.startswith("antigravity") for name in names)
    own = os.path.isdir(folder) and (not shared or "settings.json" in names or "tmp" in names)
    return own or common.on_path("gemini", environ)


def entries(setup: Setup) -> list[Entry]:
    root = _root(setup)
    settings = f"{root}/settings.json"
    milliseconds = common.HOOK_SECONDS * 1000
    return [
        *common.hook_entries(settings, setup, AGENT, _HOOKS, milliseconds, _SYNTAX),
        common.mcp_entry(settings, common.server(setup, AGENT), _SYNTAX),
        prompts.rule_block(f"{setup.workspace or root}/GEMINI.md"),
        *prompts.toml_commands(root, setup),
        *prompts.skills(root, setup),
    ]


def observe(setup: Setup) -> Findings:
    path = f"{_root(setup)}/settings.json"
    settings = common.read_json(path, _SYNTAX)
    steps = []
    if is_off := dig(settings, "hooksConfig", "enabled") is False:
        steps.append(f'Set "hooksConfig.enabled" to true in {path}: no hook runs until then.')
    others = common.memory_tools(path, common.hook_commands(settings.get("hooks")))
    extensions = f"{_root(setup)}/extensions"
    others += common.memory_tools(extensions, common.names_in(extensions))
    return Findings(None, _retention(setup.environ), others, tuple(steps), is_off)


def _retention(environ: Mapping[str, str]) -> Retention:
    path = f"{_user_folder(environ)}/settings.json"
    setting = dig(common.read_json(path, _SYNTAX), "general", "sessionRetention")
    remedy = f'Set "general": {{"sessionRetention": {{"enabled": false}}}} in {path}.'
    if dig(setting, "enabled") is False:
        return Retention(None, remedy)
    age = re.fullmatch(r"(\d{1,9})([hdwm])", text_at(setting, "maxAge"))
    return Retention(int(age[1]) * _DAYS_IN[age[2]] if age else 30, remedy)


def _user_folder(environ: Mapping[str, str]) -> str:
    return common.folder(environ, "GEMINI_CLI_HOME", ".") + "/.gemini"


def _root(setup: Setup) -> str:
    return f"{setup.workspace}/.gemini" if setup.workspace else _user_folder(setup.environ)
