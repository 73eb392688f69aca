"""What agents' own settings say: whether they call us, and when they delete their sessions."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from typing import Any

from fleetmem.core.home import host_path
from fleetmem.core.probe_result import Result, fail, ok, warn
from fleetmem.core.untrusted_json import UntrustedJson
from fleetmem.host.checks.contract import Context
from fleetmem.host.checks.observe import Observation

# A machine that is switched off for a holiday would lose sessions before they are collected.
_SHORT_RETENTION_DAYS = 7


def observe(observation: Observation) -> dict[str, Any]:
    from fleetmem.host import runtime
    from fleetmem.host.integrations import install
    from fleetmem.host.integrations.install_record import InstallRecord

    observation.watch(host_path("integrations.json"))
    owners = InstallRecord(host_path()).by_owner()
    legacy = {(owner.agent, owner.workspace) for owner, wired in owners.items() if wired.legacy}
    for wired in owners.values():
        observation.watch(
            *(entry.path for entry in wired.entries if entry.role in ("hooks", "mcp"))
        )
    found = []
    for workspace in (None, *filter(os.path.isdir, install.workspaces(host_path()))):
        statuses = install.inspect(None, runtime.program_path(), os.environ, host_path(), workspace)
        found += [
            {
                "agent": status.agent,
                "workspace": workspace,
                "account": status.account,
                "installed": status.installed,
                "legacy": status.hooks is None and (status.agent, workspace) in legacy,
                "hooks": status.hooks,
                "guards": status.guards,
                "mcp": status.mcp,
                "unreadable": status.error,
                "steps": status.findings.steps,
                "hooks_off": status.findings.hooks_off,
                "retention": status.findings.retention and status.findings.retention._asdict(),
            }
            for status in statuses
            if status.installed or workspace is None
        ]
    return {"found": found}


def judge(observed: UntrustedJson, context: Context) -> Iterator[Result]:
    found = observed.records("found")
    wired = [agent for agent in found if agent.flag("installed")]
    with_hooks = [agent for agent in wired if agent.flag("hooks") is not None]
    remedy = _rewiring([a for a in wired if False in (a.flag("hooks"), a.flag("mcp"))], context)
    hooks = _wiring("hooks", "Hooks", with_hooks, remedy)
    steps = [step for agent in with_hooks for step in agent.texts("steps")]
    if steps and all(agent.flag("hooks") for agent in with_hooks):
        expected, to_do = "The agents run them.", " ".join(steps) + context.then()
        if off := ", ".join(_name(agent) for agent in with_hooks if agent.flag("hooks_off")):
            hooks = fail("hooks", f"All hooks of {off} are switched off.", expected, to_do)
        else:
            detail = f"{hooks.detail} A step is left that only you can take."
            hooks = warn("hooks", detail, expected, to_do)
    yield hooks
    yield _wiring("mcp", "MCP entries", wired, remedy)
    yield _retention([agent for agent in found if not agent.text("workspace")], context)


def _wiring(part: str, noun: str, wired: list[UntrustedJson], remedy: str) -> Result:
    broken = [agent for agent in wired if not agent.flag(part)]
    if not broken:
        names = ", ".join(map(_name, wired))
        return ok(part, f"{noun} are in place for {names}." if wired else "None were installed.")
    causes = [
        agent.text("unreadable") or f"{noun} of {_name(agent)} are gone or switched off."
        for agent in broken
    ]
    return fail(part, " ".join(causes), "They stay as they were installed.", remedy)


def _rewiring(broken: list[UntrustedJson], context: Context) -> str:
    """One line for all of them, so that one round is enough."""
    selectors: dict[tuple[str, ...], dict[str, None]] = {}
    for agent in broken:
        place = ["--workspace", agent.text("workspace")] * bool(agent.text("workspace"))
        place += ["--legacy"] * bool(agent.flag("legacy"))  # naming it without would end that
        selectors.setdefault(tuple(place), {})[agent.text("agent", 40)] = None
    commands = []
    for options, names in selectors.items():
        named = [word for name in names for word in ("--agent", name)]
        commands.append(context.command(shlex.join(["install", *named, *options])))
    is_unreadable = any(agent.text("unreadable") for agent in broken)
    start = "Correct that file, and run" if is_unreadable else "Run"
    return (
        f"{start} `{' && '.join(commands)}` {context.where}. "
        "If an agent was unwired on purpose, use `uninstall` for it in place of `install`."
    )


def _retention(found: list[UntrustedJson], context: Context) -> Result:
    said, remedies = [], []
    for agent in found:
        retention = agent.record("retention")
        days = retention.number("days")
        if days is not None:
            said.append(f"{_name(agent)} deletes its sessions after {days:g} days")
            remedies += [retention.text("remedy")] * (days < _SHORT_RETENTION_DAYS)
        elif retention:
            said.append(f"{_name(agent)} keeps its sessions")
    if not said:
        return ok("retention", "No agent here is known to delete its sessions.")
    detail = f"{'; '.join(said)}. What was collected stays."
    if remedies:
        expected = f"At least {_SHORT_RETENTION_DAYS} days, to outlast a gap between syncs."
        return warn("retention", detail, expected, " ".join(remedies) + context.then())
    return ok("retention", detail)


def _name(agent: UntrustedJson) -> str:
    account, workspace = agent.text("account"), agent.text("workspace")
    name = agent.text("agent", 40) + (f" ({account})" if account else "")
    return name + (f" in {workspace}" if workspace else "")
