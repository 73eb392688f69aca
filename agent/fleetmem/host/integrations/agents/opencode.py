"""OpenCode. Its hooks are a JavaScript plugin."""

from __future__ import annotations

import os
from collections.abc import Mapping

from fleetmem.host.integrations.agents import common, prompts
from fleetmem.host.integrations.contract import Entry, Findings, Setup
from fleetmem.host.integrations.hooks.common import list_at

AGENT = "opencode"


def found(environ: Mapping[str, str]) -> bool:
    store = common.folder(environ, "XDG_DATA_HOME", ".local/share") + "/opencode"
    traces = (_user_folder(environ), store)
    return any(map(os.path.isdir, traces)) or common.on_path("opencode", environ)


def entries(setup: Setup) -> list[Entry]:
    root = _root(setup)
    plugin = prompts.script("opencode-plugin.js", setup, AGENT)
    server = {"type": "local", "command": [setup.program, "mcp", "--agent", AGENT], "enabled": True}
    # The rule has a file of its own: creating AGENTS.md would hide the user's CLAUDE.md.
    rule = f"{root}/fleetmem.md"
    return [
        Entry("hooks", "file", f"{root}/plugins/fleetmem.js", plugin),
        Entry("mcp", "member", _config(root), server, ("mcp", "fleetmem"), "jsonc"),
        prompts.rule_file(rule),
        Entry("rule", "entry", _instructions(root), rule, ("instructions",), "jsonc"),
        *prompts.markdown_commands(root, setup),
        *prompts.skills(root, setup),
    ]


def observe(setup: Setup) -> Findings:
    root = _root(setup)
    config = _config(root)
    settings = common.read_json(config, "jsonc")
    listed = [*list_at(settings, "plugin"), *list_at(settings, "plugins")]
    others = common.memory_tools(config, [name for name in listed if str(name)[:1] != "-"])
    for folder in (f"{root}/plugins", f"{root}/plugin"):
        others += common.memory_tools(folder, common.names_in(folder))
    steps = []
    switches = [name for name in listed if name in ("*", "-*", "fleetmem", "-fleetmem")]
    if is_off := switches[-1:] in (["-*"], ["-fleetmem"]):
        steps.append(
            f'Add "fleetmem" at the end of "plugins" in {config}: no hook runs without it.'
        )
    if (old := _instructions(root)) != config and common.on_path("opencode2", setup.environ):
        steps.append(
            f'Move "instructions" from {old} to {config}: OpenCode 2 does not read it there.'
        )
    return Findings(other_memory_hooks=others, steps=tuple(steps), hooks_off=is_off)


def _user_folder(environ: Mapping[str, str]) -> str:
    default = common.folder(environ, "XDG_CONFIG_HOME", ".config") + "/opencode"
    return common.folder(environ, "OPENCODE_CONFIG_DIR", default)


def _root(setup: Setup) -> str:
    return f"{setup.workspace}/.opencode" if setup.workspace else _user_folder(setup.environ)


def _config(root: str) -> str:
    """A file that both versions read."""
    paths = [f"{root}/opencode.jsonc", f"{root}/opencode.json"]
    existing = [path for path in paths if os.path.exists(path)]
    return (list(filter(_has_instructions, existing)) or existing or paths[1:])[0]


def _instructions(root: str) -> str:
    """In version 1, a later file's `instructions` would replace an earlier one's."""
    config = _config(root)
    return next(filter(_has_instructions, (config, f"{root}/config.json")), config)


def _has_instructions(path: str) -> bool:
    return "instructions" in common.read_json(path, "jsonc")
