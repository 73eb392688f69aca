"""The steps that take fleetmem off a machine, in order."""

from __future__ import annotations

from contextlib import suppress

from deploy.rollout.fleet import Fleet, converge, current
from deploy.rollout.machine import Machine
from fleetmem.core.errors import FleetmemError


def declare_operations() -> None:
    fleet, machine = current()
    member = machine.member
    if not fleet.passes(machine, _check):
        return
    # pyinfra orders two machines' steps only by those that they share. So every machine goes
    # through these, or the aggregator might be gone before the hosts are done with it.
    for name, step in (
        ("Sync a last time", _send_what_is_left),
        ("Remove triggers, hooks and the runtime", _stop),
        ("Revoke both keys", _revoke),
        ("Delete the host's key and replica", _erase),
    ):
        converge(step if _leaves_as_host(machine) else _wait, name=name)
    has_aggregator = member.is_aggregator or _has_earlier_aggregator(fleet, machine)
    if has_aggregator and member["only"] != "host":
        converge(_take_down, name="Take the aggregator down")


def _has_earlier_aggregator(fleet: Fleet, machine: Machine) -> bool:
    """One that the inventory no longer names."""
    if not machine.facts["has_aggregator"]:
        return False
    with suppress(FleetmemError):
        fleet.reach_aggregator()
    return not fleet.is_aggregator_too(machine)


def _leaves_as_host(machine: Machine) -> bool:
    only = machine.member["only"]
    return only == "host" or (machine.member.is_host and not only)


def _wait(fleet: Fleet, machine: Machine) -> None:
    """This step is for other machines."""


def _check(fleet: Fleet, machine: Machine) -> None:
    machine.survey()
    machine.facts["runtime_is_current"] = False  # no step may run from what is being removed


def _send_what_is_left(fleet: Fleet, machine: Machine) -> None:
    machine.call("host.send_what_is_left", {"force": machine.member["force"]}, fleet.dry_run)


def _stop(fleet: Fleet, machine: Machine) -> None:
    machine.call("host.stop", {}, fleet.dry_run)


def _revoke(fleet: Fleet, machine: Machine) -> None:
    machine.call("authorized_keys.allow", {"server_key": None}, fleet.dry_run)
    key = machine.ask("host.own_key")
    try:
        fleet.reach_aggregator()
        fleet.registry.revoke(machine, key, fleet.dry_run)
    except FleetmemError as error:
        if key:
            machine.warn(
                f"It is still on the aggregator's list ({error.cause}) Its key is deleted; "
                f"run `fleetmem hosts remove {machine.member.name}` there."
            )


def _erase(fleet: Fleet, machine: Machine) -> None:
    machine.call("host.erase", {}, fleet.dry_run)
    if not fleet.dry_run:
        machine.outcome = "No longer a host. Its archived sessions stay."


def _take_down(fleet: Fleet, machine: Machine) -> None:
    failed = [each for each in fleet.chosen() if each.host in fleet.state.failed_hosts]
    left = [each.member.label for each in failed if _leaves_as_host(each)]
    if left and machine.member.is_aggregator and not machine.member["force"]:
        raise FleetmemError(
            f"The aggregator stays up for {', '.join(left)}, which could not be removed.",
            "Put that right and run this again, or add `--data only=aggregator`.",
        )
    machine.call("aggregator.take_down", {}, fleet.dry_run)
    machine.call("host.remove_idle_runtime", {}, fleet.dry_run)
    if not fleet.dry_run:
        machine.outcome = f"{machine.outcome} The aggregator is down; its store and the vault stay."
