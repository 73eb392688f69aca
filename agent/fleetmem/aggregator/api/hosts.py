"""The operations behind `fleetmem hosts`."""

from typing import Any

from fleetmem.aggregator import identity
from fleetmem.aggregator.hosts.policy import HostPolicy
from fleetmem.aggregator.publish import publisher
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.vault import subjects
from fleetmem.core.addresses import public_key
from fleetmem.core.errors import FleetmemError


def server_key(aggregator: Aggregator) -> str:
    return identity.public_line(aggregator.key)


def enrolled(aggregator: Aggregator) -> list[dict[str, Any]]:
    listed = []
    for host in aggregator.hosts.enrolled():
        contact = aggregator.hosts.contact(host)
        listed.append(
            {
                "name": host.name,
                "key": host.key,
                "sessions": aggregator.archive.count_on(host),
                "last_seen": contact.last_seen,
                "version": contact.version,
                "policy": host.policy.model_dump(mode="json"),
            }
        )
    return listed


def machines(aggregator: Aggregator) -> dict[str, list[str]]:
    return aggregator.hosts.machines()


def add(aggregator: Aggregator, name: str, key: str, policy: dict[str, Any]) -> str:
    with aggregator.store.lock:
        before = aggregator.hosts.find(name)
        if before and before.key not in (None, public_key(key)):
            raise FleetmemError(
                f"The host {before.name} is enrolled with another key.",
                f"If it was reinstalled, run `fleetmem hosts replace {before.name} --key KEY`.",
            )
        aggregator.hosts.enrol(
            name, key, (before.policy if before else HostPolicy()).changed(policy)
        )
        if aggregator.hosts.find(name) == before:
            return f"{name} is already enrolled."
        _queue_notes(aggregator, name)
    publisher.catch_up(aggregator)
    return f"Updated {name}." if before and before.key else f"Enrolled {name}."


def change(aggregator: Aggregator, name: str, policy: dict[str, Any]) -> str:
    with aggregator.store.lock:
        host = aggregator.hosts.named(name)
        aggregator.hosts.set_policy(host, host.policy.changed(policy))
        _queue_notes(aggregator, name)
    publisher.catch_up(aggregator)
    folders = aggregator.hosts.named(name).policy.shared_folders
    absent = [folder for folder in folders if not aggregator.vault.exists(folder)]
    remark = f" The vault has no folder {', '.join(absent)} yet." if absent else ""
    return f"Updated {host.name}. It takes effect at its next sync.{remark}"


def replace(aggregator: Aggregator, name: str, key: str) -> str:
    with aggregator.store.lock:
        host = aggregator.hosts.named(name)
        aggregator.hosts.enrol(name, key, host.policy)
        _queue_notes(aggregator, name)
    publisher.catch_up(aggregator)
    return f"{host.name} keeps its history under the new key. Any old key is revoked."


def rename(aggregator: Aggregator, name: str, new_name: str) -> str:
    with aggregator.store.lock:
        host = aggregator.hosts.named(name)
        aggregator.hosts.rename(host, new_name)
        aggregator.archive.refresh_sessions_on(host)
        natives = aggregator.store.column("SELECT id FROM native_notes WHERE host = ?", host.id)
        months = (month for month, *_ in aggregator.logbook.months_of(host.origin))
        pages = (subjects.logbook(host.origin, month) for month in months)
        renamed = subjects.host(host), *map(subjects.native, natives), *pages
        aggregator.publish_queue.add(*renamed, rename=True)
        _queue_notes(aggregator, new_name)
    publisher.catch_up(aggregator)
    return f"Renamed {host.name} to {new_name}."


def remove(aggregator: Aggregator, name: str) -> str:
    with aggregator.store.lock:
        host = aggregator.hosts.named(name)
        aggregator.hosts.revoke(host)
        _queue_notes(aggregator, name)
    publisher.catch_up(aggregator)
    return f"Removed {host.name}: its key is refused from now on. Its sessions stay."


def _queue_notes(aggregator: Aggregator, name: str) -> None:
    host = aggregator.hosts.named(name)
    aggregator.publish_queue.add(subjects.host(host), subjects.HISTORY)
    aggregator.archive.refresh_sessions_that_reached(host)
