"""The rollout's steps, in order."""

from __future__ import annotations

from typing import Any

from deploy.rollout import archives, routes
from deploy.rollout.fleet import Fleet, converge, current
from deploy.rollout.machine import Machine
from deploy.rollout.registry import Entry
from fleetmem.core.addresses import split_address
from fleetmem.core.errors import FleetmemError


def declare_operations() -> None:
    fleet, machine = current()
    if not fleet.passes(machine, _check):
        return
    if machine.member.is_aggregator:
        converge(_deploy_aggregator, name="Run the aggregator")
    converge(_install_runtime, name="Install the runtime")
    if machine.member.is_host:
        converge(_configure, name="Write the host's settings")
        converge(_enrol, name="Exchange keys and enrol")
        converge(_wire_agents, name="Wire the agents")
        converge(_schedule_syncs, name="Install the triggers")
        converge(_sync, name="Check with a real sync")
    converge(_ask_for_link, name="Get the status page's link")


def _check(fleet: Fleet, machine: Machine) -> None:
    member = machine.member
    fleet.reach_aggregator()
    machine.survey()
    if member.is_host:
        machine.ask("survey.check_host", trigger=member["trigger"], probes=member["probes"])
        if not machine.facts["agents"] and member["agents"] is None:
            machine.warn(
                f"No agent found for {machine.facts['user']}. If you use agents there under "
                "another account, set ssh_user to it. If you use none, set agents = []."
            )
    if member.is_aggregator:
        wanted = {"engine": member["engine"], "plan": _plan(machine)}
        fleet.engine, fleet.vault = machine.ask("aggregator.check", **wanted)
    elif fleet.is_aggregator_too(machine):
        label = fleet.aggregator.member.label
        machine.warn(f"This is the same machine as {label}. Use one name for it in the inventory.")
    elif machine.facts["has_aggregator"]:
        machine.warn(
            "An earlier aggregator is still here. To take it down, run deploy/remove.py with "
            f"`--limit {member.label} --data only=aggregator`."
        )


def _plan(aggregator: Machine) -> dict[str, Any]:
    plan, url = aggregator.member.plan(), routes.to_page(aggregator)
    if url and "url" not in (aggregator.member["web"] or {}):
        plan["variables"]["FLEETMEM_WEB__URL"] = url
    return plan


def _deploy_aggregator(fleet: Fleet, machine: Machine) -> None:
    arguments = {"engine": fleet.engine, "plan": _plan(machine)}
    machine.call("aggregator.deploy", arguments, fleet.dry_run, [archives.aggregator_source()])
    if not fleet.dry_run:
        fleet.registry.forget_answers()
        machine.runs_aggregator = True
        machine.outcome = f"The aggregator is running ({fleet.engine}). Its vault is {fleet.vault}."


def _install_runtime(fleet: Fleet, machine: Machine) -> None:
    fleet.reach_aggregator()  # no host is upgraded ahead of an aggregator that failed
    if not machine.facts["runtime_is_current"]:
        machine.call("host.install_runtime", {}, fleet.dry_run)
        machine.facts["runtime_is_current"] = not fleet.dry_run
    machine.call("host.link_program", {}, fleet.dry_run)


def _configure(fleet: Fleet, machine: Machine) -> None:
    machine.call("host.configure", {"chosen": machine.member.settings()}, fleet.dry_run)


def _enrol(fleet: Fleet, machine: Machine) -> None:
    if fleet.dry_run and not _aggregator_answers(fleet):
        machine.changes.append("enrol, once the aggregator runs")
        if not fleet.aggregator.facts["is_aggregator_home"]:
            _refuse_another_aggregator(machine, server_key=None)
        return
    server_key = fleet.registry.server_key()
    _refuse_another_aggregator(machine, server_key)
    addresses = routes.to_aggregator(machine, fleet.aggregator)
    machine.call("host.join", {"addresses": addresses, "server_key": server_key}, fleet.dry_run)
    machine.own_key = machine.ask("host.own_key") or ""
    fleet.registry.enrol(machine, machine.own_key, fleet.dry_run)
    allowed = None if machine.member["address"] is False else server_key
    machine.call("authorized_keys.allow", {"server_key": allowed}, fleet.dry_run)


def _refuse_another_aggregator(machine: Machine, server_key: str | None) -> None:
    """Its memory would stay behind, and this host's copy of that would be deleted."""
    if machine.facts["server_key"] in (None, server_key) or machine.member["new_aggregator"]:
        return
    is_here = machine.facts["is_aggregator_home"] and not machine.member.is_aggregator
    keep = f"It is on this machine: to keep it, make {machine.member.label} the aggregator. "
    raise FleetmemError(
        "This host belongs to another aggregator.",
        f"{keep if is_here else ''}To move that one, copy its vault and run `fleetmem restore "
        "FILE` on the new one (docs/backup.md). To start without its memory, and collect again "
        "what it had forgotten, add `--data new_aggregator=true`.",
    )


def _aggregator_answers(fleet: Fleet) -> bool:
    try:
        return bool(fleet.registry.server_key())
    except FleetmemError:
        return False


def _wire_agents(fleet: Fleet, machine: Machine) -> None:
    try:
        machine.call("host.wire_agents", {"agents": machine.member["agents"]}, fleet.dry_run)
    except FleetmemError as error:
        if fleet.dry_run:
            raise
        machine.put_off = error  # one agent's broken settings must not stop collection


def _schedule_syncs(fleet: Fleet, machine: Machine) -> None:
    member = machine.member
    arguments = {
        "choice": member["trigger"],
        "interval": member["sync_interval"],
        "environment": member["environment"],
    }
    machine.call("host.schedule_syncs", arguments, fleet.dry_run)


def _sync(fleet: Fleet, machine: Machine) -> None:
    if not fleet.dry_run:
        machine.trigger = machine.ask("host.sync", if_unreachable=_open_the_way(fleet))
        machine.sessions_after = fleet.registry.count_sessions(machine)
    if machine.put_off:
        raise FleetmemError(f"It syncs, but an agent is not wired. {machine.put_off}")


def _open_the_way(fleet: Fleet) -> str:
    """The remedy for a host that gets no answer from an aggregator which we know to be up."""
    member = fleet.aggregator.member
    return (
        f"The aggregator is running, so something on the way stops this host. Allow TCP port "
        f"{split_address(member['sync_listen'])[1]} in the firewall of {member.label}, or set "
        "aggregator_addresses to an address that this host can reach."
    )


def _ask_for_link(fleet: Fleet, machine: Machine) -> None:
    """Done by whichever machine gets here first, since any one of them may have failed."""
    if fleet.dry_run or fleet.closing_lines is not None:
        return
    fleet.closing_lines = [""]
    fleet.registry.forget_answers()
    if strays := _not_in_inventory(fleet, fleet.registry.entries()):
        fleet.closing_lines.append(
            f"Enrolled, but not in the inventory: {', '.join(strays)}. "
            "For one that is gone, run `fleetmem hosts remove NAME` on the aggregator."
        )
    link, label = fleet.registry.run("page"), fleet.aggregator.member.label
    fleet.closing_lines.append(f"Status page: {link}")
    if link.startswith("http://127.0.0.1:") and label != "@local":
        port = split_address(fleet.aggregator.member["page_listen"])[1]
        tunnel = f"ssh -NL {port}:127.0.0.1:{port} {label}"
        fleet.closing_lines.append(f"It is on loopback there. From here, first run: {tunnel}")


def _not_in_inventory(fleet: Fleet, entries: list[Entry]) -> list[str]:
    """Hosts are known by their keys, so this can only be told once all have shown theirs."""
    keys = [machine.own_key for machine in fleet.machines.values() if machine.member.is_host]
    return [entry["name"] for entry in entries if all(keys) and entry["key"] not in keys]
