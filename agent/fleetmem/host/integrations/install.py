"""Install, uninstall and inspect. See `integrations.contract`."""

from __future__ import annotations

import contextlib
import json
import os
import shlex
from collections.abc import Iterable, Iterator, Mapping
from typing import Union

from fleetmem.core.errors import FleetmemError
from fleetmem.host.integrations import disk
from fleetmem.host.integrations.account import (
    Account,
    account_in,
    environment_of,
    settings_folder,
    spelled,
)
from fleetmem.host.integrations.agents import INTEGRATIONS, antigravity, cursor_cli
from fleetmem.host.integrations.contract import Entry, Findings, Outcome, Report, Setup, Status
from fleetmem.host.integrations.edits import EDITORS
from fleetmem.host.integrations.install_record import InstallRecord, Owner, Wired
from fleetmem.host.integrations.plan import Plan, resolved

Folder = Union[str, "os.PathLike[str]"]

_WITHOUT_GUARDS = (antigravity.AGENT, cursor_cli.AGENT)  # their dialects say why


def detect(environ: Mapping[str, str]) -> list[str]:
    return [agent for agent, integration in INTEGRATIONS.items() if integration.found(environ)]


def workspaces(state_dir: Folder) -> list[str]:
    return sorted({workspace for _, workspace in InstallRecord(state_dir).wired if workspace})


def install(
    agents: Iterable[str] | None,
    program: str,
    environ: Mapping[str, str],
    state_dir: Folder,
    workspace: Folder | None = None,
    legacy: bool = False,
    dry_run: bool = False,
) -> Report:
    """`legacy` implies Antigravity. It is remembered until Antigravity is named without it."""
    record, setup = InstallRecord(state_dir), _setup(program, environ, workspace)
    if setup.workspace and not os.path.isdir(setup.workspace):
        raise FleetmemError(f"{setup.workspace} is not a folder.", "Name an existing workspace.")
    chosen = _chosen(agents, setup, record)
    if legacy and antigravity.AGENT not in chosen:
        chosen.append(antigravity.AGENT)
    outcomes = []
    for owner in _in_use(chosen, setup, record, were_named=legacy or agents is not None):
        own = _as_wired(owner, setup, record)
        if legacy or agents is not None:
            own = own._replace(legacy=legacy)
        outcomes.append(_outcome_of_install(owner, own, record, dry_run))
    return Report(tuple(outcomes))


def update_workspaces(
    agents: Iterable[str] | None,
    program: str,
    environ: Mapping[str, str],
    state_dir: Folder,
    dry_run: bool = False,
) -> dict[str | None, Report]:
    """Brings what was wired folder by folder up to this version. Reports only what changed."""
    record, reports = InstallRecord(state_dir), dict["str | None", Report]()
    for workspace in filter(os.path.isdir, workspaces(state_dir)):
        setup = _setup(program, environ, workspace)
        outcomes = [
            _outcome_of_install(owner, _as_wired(owner, setup, record), record, dry_run)
            for owner in record.by_owner()
            if owner.workspace == workspace and owner.agent in (agents or INTEGRATIONS)
        ]
        if news := tuple(outcome for outcome in outcomes if outcome.changed or outcome.error):
            reports[workspace] = Report(news)
    return reports


def uninstall(
    agents: Iterable[str] | None,
    program: str,
    environ: Mapping[str, str],
    state_dir: Folder,
    workspace: Folder | None = None,
    dry_run: bool = False,
) -> Report:
    record, setup = InstallRecord(state_dir), _setup(program, environ, workspace)
    outcomes = []
    for agent in reversed(_chosen(agents, setup, record)):
        accounts = list(record.wired.get((agent, setup.workspace), ()))
        for account in reversed(accounts or [account_in(environ, agent)]):
            try:
                outcome = _uninstall(Owner(agent, setup.workspace, account), setup, record, dry_run)
            except FleetmemError as error:
                outcome = Outcome(agent, error=str(error))
            outcomes.append(outcome._replace(account=spelled(account)))
    return Report(tuple(reversed(outcomes)))


def inspect(
    agents: Iterable[str] | None,
    program: str,
    environ: Mapping[str, str],
    state_dir: Folder,
    workspace: Folder | None = None,
) -> list[Status]:
    record, setup = InstallRecord(state_dir), _setup(program, environ, workspace)
    statuses = []
    for owner in _in_use(_chosen(agents, setup, record), setup, record, agents is not None):
        installed = owner in record.by_owner()
        try:
            status = _status(owner.agent, _as_wired(owner, setup, record), installed)
        except FleetmemError as error:
            status = Status(owner.agent, installed, hooks=False, mcp=False, error=str(error))
        statuses.append(status._replace(account=spelled(owner.account)))
    return statuses


def _setup(program: str, environ: Mapping[str, str], workspace: Folder | None) -> Setup:
    if not os.path.isabs(program) or not program.isprintable():
        raise FleetmemError(
            f"Agents cannot be told to run {program!r}.",
            "Set FLEETMEM_HOME to an absolute path without control characters.",
        )
    return Setup(program, environ, None if workspace is None else os.path.realpath(workspace))


def _chosen(agents: Iterable[str] | None, setup: Setup, record: InstallRecord) -> list[str]:
    if agents is None:
        found = detect(setup.environ)
        return [a for a in INTEGRATIONS if a in found or (a, setup.workspace) in record.wired]
    names = list(dict.fromkeys(agents))
    for name in names:
        if name not in INTEGRATIONS:
            raise FleetmemError(
                f"fleetmem cannot wire an agent named {name!r}.",
                f"Name one of: {', '.join(INTEGRATIONS)}.",
            )
    return names


def _in_use(
    agents: list[str], setup: Setup, record: InstallRecord, were_named: bool
) -> Iterator[Owner]:
    """The accounts that were wired and are still there, and the one that the caller is in."""
    for agent in agents:
        wired = record.wired.get((agent, setup.workspace), {})
        accounts = [each for each in wired if not _was_removed(agent, each, wired)]
        own = account_in(setup.environ, agent)
        # A timer or a rollout lacks the login's variables, which does not make a default account.
        if accounts and not own:
            is_new = own not in wired and INTEGRATIONS[agent].found({**setup.environ, "PATH": ""})
        else:
            is_new = were_named or (own not in wired and INTEGRATIONS[agent].found(setup.environ))
        accounts += [own] if is_new and own not in accounts else []
        yield from (Owner(agent, setup.workspace, account) for account in accounts)


def _was_removed(agent: str, account: Account, wired: dict[Account, Wired]) -> bool:
    """It stays in the record, since its disk may only be unmounted."""
    if folder := settings_folder(account, agent):
        return not os.path.isdir(folder)
    if not any(settings_folder(other, agent) for other in wired):
        return False  # the agent's only folder: to lose that is a fault
    folders = [os.path.dirname(e.path) for e in wired[account].entries if e.role != "mcp"]
    return bool(folders) and not os.path.isdir(os.path.commonpath(folders))


def _as_wired(owner: Owner, setup: Setup, record: InstallRecord) -> Setup:
    wired = record.by_owner().get(owner)
    environ = environment_of(owner.account, owner.agent, setup.environ)
    return setup._replace(legacy=bool(wired and wired.legacy), environ=environ)


def _uninstall(owner: Owner, setup: Setup, record: InstallRecord, dry_run: bool) -> Outcome:
    plan = Plan(record, owner)
    plan.uninstall(resolved(INTEGRATIONS[owner.agent].entries(_as_wired(owner, setup, record))))
    if dry_run:
        record.put(owner, None)  # not saved; an entry that accounts share goes with the last
    else:
        _carry_out(plan, record, owner, None)
    return Outcome(owner.agent, tuple(plan.changes()), tuple(plan.kept))


def _outcome_of_install(
    owner: Owner, setup: Setup, record: InstallRecord, dry_run: bool
) -> Outcome:
    try:
        outcome = _install(owner, setup, record, dry_run)
    except FleetmemError as error:
        outcome = Outcome(owner.agent, error=str(error))
    return outcome._replace(account=spelled(owner.account))


def _install(owner: Owner, setup: Setup, record: InstallRecord, dry_run: bool) -> Outcome:
    agent, plan = owner.agent, Plan(record, owner)
    plan.install(resolved(INTEGRATIONS[agent].entries(setup)))
    if not dry_run:
        _carry_out(plan, record, owner, Wired(setup.legacy, plan.entries))
    try:
        findings = INTEGRATIONS[agent].observe(setup)
    except FleetmemError as error:  # in a file that we do not edit
        findings = Findings(steps=(str(error),))
    if setup.workspace and plan.changes():
        trust = f"If {agent} asks whether to trust {setup.workspace} or its MCP server, agree."
        findings = findings._replace(steps=(*findings.steps, trust))
    return Outcome(agent, tuple(plan.changes()), tuple(plan.kept), findings)


def _carry_out(plan: Plan, record: InstallRecord, owner: Owner, wired: Wired | None) -> None:
    """Write every file of the plan and the install record, or roll them all back."""
    changes = plan.changes()
    # The agent may put keys into a settings file that we create.
    private = {entry.path for entry in plan.entries if entry.kind not in ("file", "block")}
    was_wired, memos = record.by_owner().get(owner), record.memos
    done = []
    try:
        for path, text in changes.items():
            record.folders.update(disk.missing_folders(path))
            disk.replace(path, plan.before[path], text, 0o600 if path in private else 0o644)
            done.append(path)
        record.memos = plan.memos
        record.put(owner, wired)
        _remove_emptied_folders(record)
        record.save()
    except (FleetmemError, OSError):
        record.put(owner, was_wired)
        record.memos = memos
        for path in reversed(done):
            disk.replace(path, changes[path], plan.before[path])
        _remove_emptied_folders(record)
        raise


def _remove_emptied_folders(record: InstallRecord) -> None:
    for folder in sorted(record.folders, reverse=True):
        with contextlib.suppress(OSError):
            os.rmdir(folder)
            record.folders.remove(folder)


def _status(agent: str, setup: Setup, installed: bool) -> Status:
    entries = INTEGRATIONS[agent].entries(setup)
    hooks = [_in_place(entry, setup.program) for entry in entries if entry.role == "hooks"]
    mcp = [_in_place(entry, setup.program) for entry in entries if entry.role == "mcp"]
    findings = INTEGRATIONS[agent].observe(setup)
    runs_hooks = findings.trusted is not False and not findings.hooks_off
    guards = all(hooks) and runs_hooks and agent not in _WITHOUT_GUARDS
    in_place = all(hooks) if hooks else None
    return Status(agent, installed, in_place, all(mcp), findings, guards=guards)


def _in_place(entry: Entry, program: str) -> bool:
    """Whether it calls the program as often as ours would; the user may have tuned the rest."""
    current = EDITORS[entry.kind].read(disk.read_text(entry.path) or "", entry)
    if isinstance(current, dict) and (current.get("disabled") or current.get("enabled") is False):
        return False
    spellings = (program, shlex.quote(program))
    return _mentions(current, spellings) >= _mentions(entry.content, spellings)


def _mentions(content: object, spellings: Iterable[str]) -> int:
    text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
    return max(text.count(json.dumps(word, ensure_ascii=False)[1:-1]) for word in spellings)
