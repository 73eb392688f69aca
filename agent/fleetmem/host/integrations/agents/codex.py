"""Codex. It runs a hook only once the user trusts it; we read that trust and never write it."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Mapping
from typing import Any

from fleetmem.host.integrations import disk
from fleetmem.host.integrations.agents import common, prompts
from fleetmem.host.integrations.contract import Entry, Findings, Setup
from fleetmem.host.integrations.edits.json_entries import is_our_hook
from fleetmem.host.integrations.edits.text_entries import Block
from fleetmem.host.integrations.edits.toml_text import statements
from fleetmem.host.integrations.hooks.common import list_at, text_at

AGENT = "codex"

_HOOKS = {
    "SessionStart": None,
    "UserPromptSubmit": None,
    "PreToolUse": "Bash",
    "PostToolUse": "Bash",
    "PostCompact": None,
    "Stop": None,
}


def found(environ: Mapping[str, str]) -> bool:
    return os.path.isdir(_user_folder(environ)) or common.on_path("codex", environ)


def entries(setup: Setup) -> list[Entry]:
    root = _root(setup)
    server = common.server(setup, AGENT)
    return [
        *common.hook_entries(f"{root}/hooks.json", setup, AGENT, _HOOKS),
        Entry("mcp", "table", f"{root}/config.toml", server, ("mcp_servers", "fleetmem")),
        prompts.rule_block(_instructions(setup.workspace or root)),
        *prompts.skills(root, setup, with_commands=True),
    ]


def observe(setup: Setup) -> Findings:
    config_path = f"{_user_folder(setup.environ)}/config.toml"
    config = {s.keys: s.value for s in statements(config_path, disk.read_text(config_path) or "")}
    hashes = hook_hashes(setup)
    trusted = bool(hashes) and all(
        config.get(("hooks", "state", key, "trusted_hash")) == digest
        and config.get(("hooks", "state", key, "enabled")) is not False
        for key, digest in hashes.items()
    )
    steps = []
    if hashes and not trusted:
        where = f" in {setup.workspace}, trust that folder," if setup.workspace else ""
        steps.append(
            f'Start `codex`{where} and trust the fleetmem hooks when it says "Hooks need review",'
            " or under /hooks. Until then Codex skips them without a word."
        )
    if is_off := config.get(("features", "hooks")) is False:
        steps.append(f"Remove `hooks = false` from [features] in {config_path}.")
    path = f"{_root(setup)}/hooks.json"
    others = common.memory_tools(path, common.hook_commands(common.read_json(path)))
    return Findings(trusted, None, others, tuple(steps), is_off)


def hook_hashes(setup: Setup) -> dict[str, str]:
    """For each installed hook of ours, the key and the hash under which Codex records trust."""
    path = f"{_root(setup)}/hooks.json"
    settings = common.read_json(path)
    hashes = {}
    for event in _HOOKS:
        name = re.sub(r"(?<=.)(?=[A-Z])", "_", event).lower()
        for index, group in enumerate(list_at(settings, "hooks", event)):
            for position, handler in enumerate(list_at(group, "hooks")):
                if isinstance(handler, dict) and is_our_hook(handler):
                    digest = _hash(name, text_at(group, "matcher"), handler)
                    hashes[f"{path}:{name}:{index}:{position}"] = digest
    return hashes


def _hash(event: str, matcher: str, handler: dict[str, Any]) -> str:
    identity = {"event_name": event, "hooks": [{"async": False, "timeout": 600, **handler}]}
    if matcher:
        identity["matcher"] = matcher
    canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(canonical.encode(errors="replace")).hexdigest()


def _user_folder(environ: Mapping[str, str]) -> str:
    folder = common.folder(environ, "CODEX_HOME", ".codex")
    return os.path.realpath(folder) if environ.get("CODEX_HOME") else folder  # as Codex does


def _root(setup: Setup) -> str:
    return f"{setup.workspace}/.codex" if setup.workspace else _user_folder(setup.environ)


def _instructions(folder: str) -> str:
    """An override file that says anything of its own replaces AGENTS.md."""
    override = prompts.rule_block(f"{folder}/AGENTS.override.md")
    own_text = Block().drop(disk.read_text(override.path) or "", override, {})
    return override.path if own_text.strip() else f"{folder}/AGENTS.md"
