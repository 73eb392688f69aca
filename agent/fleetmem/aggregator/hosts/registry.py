"""Enrolments. A host is who its key says."""

import json
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from fleetmem.aggregator.hosts.policy import HostPolicy
from fleetmem.aggregator.store import Store, ledger
from fleetmem.core import times
from fleetmem.core.addresses import public_key, split_address
from fleetmem.core.errors import FleetmemError
from fleetmem.core.machines import LAN_SUFFIXES, plain

_NAME = r"[^\W_][\w.@-]{0,62}"
_FORMER_NAMES = "former_names"  # in the store, and a host's id


@dataclass(frozen=True)
class Host:
    id: int
    name: str
    origin: str
    key: str | None  # None once removed
    policy: HostPolicy
    enrolled_at: str
    former_names: tuple[str, ...] = ()  # so that a guard or a fact that names one still holds

    @property
    def spellings(self) -> set[str]:
        """The names and addresses by which a command may reach it, in lower case."""
        names = {self.name + suffix for suffix in ("", *LAN_SUFFIXES)}
        names.update(self.policy.aliases, self.former_names)
        if self.policy.address:
            names.add(split_address(self.policy.address)[0])
        return {name.lower() for name in names}


@dataclass(frozen=True)
class Contact:
    """What a host's syncs have told us. Times are by our clock."""

    last_seen: str | None
    peer: str | None
    version: str | None
    report: dict[str, Any] | None
    reported_at: str | None


class Registry:
    """Reads come from memory, so that checking a key never waits for the store."""

    def __init__(self, store: Store) -> None:
        self._store, self._ledger = store, ledger.Ledger(store)
        self._load()

    def all(self) -> list[Host]:
        """With those that were removed, whose sessions remain."""
        return list(self._hosts.values())

    def enrolled(self) -> list[Host]:
        return [host for host in self.all() if host.key]

    def by_id(self, host_id: int) -> Host:
        return self._hosts[host_id]

    def by_key(self, key: str) -> Host | None:
        return next((host for host in self.all() if host.key == key), None)

    def by_origin(self, origin: str) -> Host | None:
        return self._by_origin.get(origin)

    def find(self, name: str) -> Host | None:
        return self._by_name.get(name.lower())

    def named(self, name: str) -> Host:
        host = self.find(name)
        if host is None:
            raise FleetmemError(f"There is no host named {name!r}.", "See `fleetmem hosts list`.")
        return host

    def reached_by(self, target: str) -> Host | None:
        return self._by_spelling.get(target)

    def machines(self) -> dict[str, list[str]]:
        """Each enrolled host's names and addresses, as `core.machines` takes them."""
        return {host.name: sorted(set(map(plain, host.spellings))) for host in self.enrolled()}

    def policy_of(self, host: Host | None) -> HostPolicy:
        """With no host, the aggregator's own: our folders, and any that some host gets."""
        if host:
            return host.policy
        policies = [each.policy for each in self.enrolled()]
        shared = {folder for policy in policies for folder in policy.shared_folders}
        writable = {f for p in policies for f in p.folders if f not in p.read_only_folders}
        return HostPolicy(
            folders=tuple(sorted(writable)), read_only_folders=tuple(sorted(shared - writable))
        )

    def own_name(self) -> str:
        """This machine's name as a host. It is chosen once, and is never another host's."""
        name: str | None = self._store.get("own_name")
        if name is None:
            name = re.sub(r"[^\w-]", "", socket.gethostname().partition(".")[0]).strip("_-")[:50]
            name = name or "this-machine"
            if self.find(name):
                name += "-local"
            self._store.set("own_name", name)
        return name

    def record(self, name: str) -> Host:
        """The host of this name; a new one has no key yet."""
        with self._changing():
            if not self.find(name):
                origin = _checked_name(name).lower()
                while any(host.origin == origin for host in self.all()):
                    origin += "+"
                self._store.execute(
                    "INSERT INTO hosts (name, origin, policy, enrolled_at) VALUES (?, ?, '{}', ?)",
                    *(name, origin, times.now()),
                )
        return self.named(name)

    def enrol(self, name: str, key: str, policy: HostPolicy) -> None:
        """Give the host this key, and revoke any other that it had."""
        key = public_key(key)
        with self._changing():
            owner = self.by_key(key)
            if owner and owner != self.find(name):
                raise FleetmemError(
                    f"That key already belongs to the host {owner.name}.",
                    "Run `fleetmem join` on each machine for a key of its own, or `hosts rename`.",
                )
            host = self.record(name)
            if host.key != key:
                self.revoke(host)
                self._ledger.lift(ledger.KEY, ledger.digest_of(key))
                self._update(host, key=key, enrolled_at=times.now())
            self.set_policy(host, policy)

    def set_policy(self, host: Host, policy: HostPolicy) -> None:
        self._update(host, policy=policy.model_dump_json(exclude_defaults=True))

    def rename(self, host: Host, new_name: str) -> None:
        if self.find(new_name) not in (None, host):
            raise FleetmemError(f"There is already a host named {new_name}.", "Pick another name.")
        with self._changing():
            self._store.set(f"{_FORMER_NAMES} {host.id}", [*self._names_before(host), host.name])
            self._update(host, name=_checked_name(new_name))

    def revoke(self, host: Host) -> None:
        if host.key:
            with self._changing():
                self._ledger.add(ledger.KEY, ledger.digest_of(host.key))
                self._update(host, key=None)

    def enforce_ledger(self) -> None:
        for host in self.enrolled():
            if self._ledger.holds(ledger.KEY, ledger.digest_of(host.key or "")):
                self.revoke(host)

    def contact(self, host: Host) -> Contact:
        query = "SELECT last_seen, peer, version, report, reported_at FROM hosts WHERE id = ?"
        fields = dict(self._store.rows(query, host.id)[0])
        return Contact(**fields | {"report": json.loads(fields["report"] or "null")})

    def note_greeting(self, host: Host, peer: str, version: str) -> None:
        query = "UPDATE hosts SET last_seen = ?, peer = ?, version = ? WHERE id = ?"
        self._store.execute(query, times.now(), peer, version, host.id)

    def note_report(self, host: Host, report: dict[str, Any]) -> None:
        query = "UPDATE hosts SET report = ?, reported_at = ? WHERE id = ?"
        self._store.execute(query, json.dumps(report), times.now(), host.id)

    def _update(self, host: Host, **fields: object) -> None:
        assignments = ", ".join(f"{name} = ?" for name in fields)
        with self._changing():
            query = f"UPDATE hosts SET {assignments} WHERE id = ?"
            self._store.execute(query, *fields.values(), host.id)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._store.lock:
            try:
                with self._store.transaction():
                    yield
            finally:
                self._load()

    def _names_before(self, host: Host) -> list[str]:
        return self._store.get(f"{_FORMER_NAMES} {host.id}") or [host.origin.rstrip("+")]

    def _load(self) -> None:
        query = "SELECT id, name, origin, key, policy, enrolled_at FROM hosts ORDER BY name"
        hosts = [
            Host(host_id, name, origin, key, HostPolicy.model_validate_json(policy), enrolled_at)
            for host_id, name, origin, key, policy, enrolled_at in self._store.rows(query)
        ]
        in_use = {plain(spelling) for host in hosts for spelling in host.spellings}
        for number, host in enumerate(hosts):
            former = {name for name in self._names_before(host) if plain(name) not in in_use}
            in_use.update(map(plain, former))
            hosts[number] = replace(host, former_names=tuple(sorted(former)))
        self._hosts = {host.id: host for host in hosts}
        aliases = {spelling: host for host in hosts for spelling in host.spellings}
        self._by_origin = {host.origin: host for host in hosts}
        self._by_name = {host.name.lower(): host for host in hosts}
        self._by_spelling = aliases | self._by_name


def _checked_name(name: str) -> str:
    if not re.fullmatch(_NAME, name) or name.endswith("."):
        raise FleetmemError(
            f"{name[:80]!r} cannot be a host's name.",
            "Use up to 63 letters, digits, dots, dashes, _ and @, starting with a letter or digit.",
        )
    return name
