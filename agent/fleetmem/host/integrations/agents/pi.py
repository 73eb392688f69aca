"""Pi. Its hooks are a JavaScript extension."""

from __future__ import annotations

import os
from collections.abc import Mapping

from fleetmem.host.integrations.agents import common, prompts
from fleetmem.host.integrations.contract import Entry, Findings, Setup
from fleetmem.host.integrations.hooks.common import list_at, text_at

AGENT = "pi"

# Of these, Pi reads only the first that a folder has.
_CONTEXT_FILES = ("AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD")


def found(environ: Mapping[str, str]) -> bool:
    # Not by the PATH: other programs are named `pi` too.
    return os.path.isdir(_user_folder(environ))


def entries(setup: Setup) -> list[Entry]:
    root = _root(setup)
    extension = prompts.script("pi-extension.js", setup, AGENT)
    # By default only a script could call the tools, and the rule names them.
    server = {**common.server(setup, AGENT), "exposure": "direct"}
    context = (f"{setup.workspace or root}/{name}" for name in _CONTEXT_FILES)
    rule = next(filter(os.path.exists, context), f"{setup.workspace or root}/AGENTS.md")
    return [
        Entry("hooks", "file", f"{root}/extensions/fleetmem.js", extension),
        common.mcp_entry(f"{root}/mcp.json", server),
        prompts.rule_block(rule),
        *prompts.markdown_commands(root, setup, folder="prompts"),
        *prompts.skills(root, setup),
    ]


def observe(setup: Setup) -> Findings:
    path, folder = f"{_root(setup)}/settings.json", f"{_root(setup)}/extensions"
    settings = common.read_json(path, "jsonc")
    others = common.memory_tools(path, list_at(settings, "packages"))
    others += common.memory_tools(folder, common.names_in(folder))
    steps = []
    if is_off := "-extensions/fleetmem.js" in list_at(settings, "extensions"):
        steps.append(
            "Turn the extension fleetmem.js on in `pi config`: no hook runs while it is off."
        )
    chosen = text_at(settings, "sessionDir")
    if chosen and (setup.workspace or not chosen.startswith(("/", "~/"))):
        steps.append(
            f'Sessions in the "sessionDir" of {path} are not collected.'
            f" Remove it, or give a full path in {_user_folder(setup.environ)}/settings.json."
        )
    return Findings(other_memory_hooks=others, steps=tuple(steps), hooks_off=is_off)


def _user_folder(environ: Mapping[str, str]) -> str:
    return common.folder(environ, "PI_CODING_AGENT_DIR", ".pi/agent")


def _root(setup: Setup) -> str:
    return f"{setup.workspace}/.pi" if setup.workspace else _user_folder(setup.environ)
