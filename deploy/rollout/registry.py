"""The aggregator's list of hosts, kept in step with the inventory."""

from __future__ import annotations

import json
from threading import RLock
from typing import Any

from deploy.rollout import models, routes
from deploy.rollout.machine import Machine
from deploy.rollout.members import Member
from fleetmem.core.errors import FleetmemError

Entry = dict[str, Any]  # a row of `hosts list --json`


class Registry:
    def __init__(self, aggregator: Machine) -> None:
        self._aggregator = aggregator
        self._answers: dict[tuple[str, ...], str] = {}
        # Hosts run in parallel, and sshd allows only ten sessions on a connection.
        self._lock = RLock()

    def run(self, *arguments: str) -> str:
        with self._lock:
            return str(self._aggregator.ask("registry.run", arguments=arguments))

    def server_key(self) -> str:
        return self._remembered("hosts", "server-key")

    def entries(self) -> list[Entry]:
        return list(json.loads(self._remembered("hosts", "list", "--json")))

    def forget_answers(self) -> None:
        self._answers.clear()

    def enrol(self, host: Machine, key: str, dry_run: bool) -> None:
        entries = self.entries()
        name, commands = settle_identity(host.member, key, entries)
        entry = next((each for each in entries if each["key"] == key), None)
        before = entry["policy"] if entry else {}
        host.sessions_before = _sessions_of(name, entry, entries)
        policy = host.member.policy() | self._dialling(host, before)
        for command in commands:
            host.changes.append(" ".join(["hosts", *command[:3]]).removesuffix(" --key"))
            if not dry_run:
                self.run("hosts", *command)
        if models.as_stored(policy).items() <= before.items():
            return
        add = ("hosts", "add", name, "--key", key, "--policy", json.dumps(policy))
        if dry_run or "already enrolled" not in self.run(*add):
            host.changes.append(f"update what {name} may do" if entry else f"enrol as {name}")

    def count_sessions(self, host: Machine) -> int:
        """Asked afresh, since a trigger may have sent them before the rollout's own sync."""
        with self._lock:
            self.forget_answers()
            return sum(each["sessions"] for each in self.entries() if each["key"] == host.own_key)

    def revoke(self, host: Machine, key: str | None, dry_run: bool) -> None:
        """By its key. Only a machine that has lost its key goes by its name."""
        field, wanted = ("key", key) if key else ("name", host.member.name)
        for name in [entry["name"] for entry in self.entries() if entry[field] == wanted]:
            host.changes.append(f"revoke the key of {name}")
            if not dry_run:
                self.run("hosts", "remove", name)

    def _dialling(self, host: Machine, before: dict[str, Any]) -> dict[str, Any]:
        key = routes.sshd_of(host).key
        candidates = routes.to_host(host, self._aggregator) if key else []
        if before.get("address") in candidates:
            address = before["address"]
        elif candidates:
            with self._lock:
                ask = self._aggregator.ask
                address = ask("registry.find_sshd", host_key=key, addresses=candidates)
        else:
            address = None
        if host.member["address"] and not address:
            raise FleetmemError(
                f"The aggregator does not find this host's sshd at {host.member['address']}.",
                "Correct address in the inventory, or set it to False.",
            )
        if not address and host.member["address"] is None:
            host.warn(
                "The aggregator cannot reach this host's sshd, so it is judged by its own reports "
                "and gets new memory at its next sync. Set address, or address = False to accept."
            )
        if not address:
            return {"address": None, "user": None, "host_key": None}
        return {"address": address, "user": host.facts["user"], "host_key": key}

    def _remembered(self, *arguments: str) -> str:
        with self._lock:
            if arguments not in self._answers:
                self._answers[arguments] = self.run(*arguments)
            return self._answers[arguments]


def _sessions_of(name: str, with_key: Entry | None, entries: list[Entry]) -> int:
    entry = with_key or next((each for each in entries if each["name"] == name), None)
    return int(entry["sessions"]) if entry else 0


def settle_identity(
    member: Member, key: str, entries: list[Entry]
) -> tuple[str, list[tuple[str, ...]]]:
    """The host's name, and the `hosts` commands that make that name and this key one."""
    name = member.name
    with_key = next((entry for entry in entries if entry["key"] == key), None)
    if with_key:  # it may have been enrolled by hand, or by `fleetmem up`
        if member["name"] in (None, with_key["name"]):
            return with_key["name"], []
        return name, [("rename", with_key["name"], name)]
    if not any(entry["name"].lower() == name.lower() for entry in entries):
        return name, []
    if not member["replace"]:
        raise FleetmemError(
            f"A host named {name} is enrolled with another key.",
            f"If this is that machine, reinstalled, add `--limit {member.label} --data "
            "replace=true`: it keeps its history. If not, give it a name in the inventory.",
        )
    return name, [("replace", name, "--key", key)]
