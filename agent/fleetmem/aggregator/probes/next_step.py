"""What is left to set up before any agent has a memory. It is no fault: it may be meant."""

from typing import NamedTuple

from fleetmem.aggregator import identity
from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.probes import reports
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import Store
from fleetmem.core.addresses import LOOPBACK_FOR, join_address, split_address


class Step(NamedTuple):
    lack: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.lack}. {self.remedy}"


def find(aggregator: Aggregator) -> Step | None:
    hosts = aggregator.hosts.enrolled()
    if not hosts:
        key = identity.public_line(aggregator.key)
        return Step(
            "No host is enrolled yet",
            f"On a host, run `fleetmem join {_address(aggregator)} --server-key '{key}'`. "
            "Give the key that it prints to `fleetmem hosts add NAME --key 'KEY'` on the "
            "aggregator, then run `fleetmem sync` on the host.",
        )
    if all(_has_no_agent(aggregator.store, host) for host in hosts):
        where = hosts[0].name if len(hosts) == 1 else "each host with an agent"
        return Step(
            "No agent is wired yet",
            f"Run `fleetmem install && fleetmem sync` on {where}. "
            "Until then, sessions are archived but no hook recalls them.",
        )
    return None


def _address(aggregator: Aggregator) -> str:
    """Listening everywhere, we do not know the name by which hosts reach us."""
    listening = (aggregator.store.get("listening") or {}).get("ssh", aggregator.settings.ssh.listen)
    name, port = split_address(listening)
    return join_address("ADDRESS" if name in LOOPBACK_FOR else name, port or 0)


def _has_no_agent(store: Store, host: Host) -> bool:
    """Only if its report says so: an older host's does not tell."""
    report = reports.latest(store, host)
    agents = report.observed.record("agents") if report else None
    if not agents or agents.text("error"):
        return False
    return not any(agent.flag("installed") for agent in agents.records("found"))
