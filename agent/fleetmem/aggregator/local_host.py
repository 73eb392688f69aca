"""For `up`: a host on this machine, enrolled without typing and synced over real SSH."""

import os
import subprocess
import sys
from collections.abc import Mapping

from fleetmem.aggregator import identity
from fleetmem.aggregator.api import hosts
from fleetmem.aggregator.server import Server
from fleetmem.core.addresses import LOOPBACK_FOR, join_address, split_address
from fleetmem.core.errors import FleetmemError
from fleetmem.host import enrolment


class LocalHost:
    """Runs the host's commands as processes of their own, in the given environment."""

    def __init__(self, running: Server, environ: Mapping[str, str]) -> None:
        self._running, self._environ = running, environ
        self._last_said = ""

    def enrol(self, name: str) -> None:
        aggregator = self._running.aggregator
        listening, port = split_address(self._running.ssh_address)
        address = join_address(LOOPBACK_FOR.get(listening, listening), port or 0)
        key = self.run("join", address, "--server-key", identity.public_line(aggregator.key))
        if not aggregator.hosts.by_key(key):
            # Under a name that it had before, this is the same machine with a new key.
            if aggregator.hosts.find(name):
                hosts.replace(aggregator, name, key)
                # Its sshd no longer admits us if it left a fleet, and `up` syncs it anyway.
                hosts.change(aggregator, name, dict.fromkeys(("address", "user", "host_key")))
            else:
                hosts.add(aggregator, name, key, {})

    def run(self, *arguments: str, stdin: str = "") -> str:
        done = subprocess.run(
            _command(*arguments), env=self._environ, input=stdin, capture_output=True, text=True
        )
        if done.returncode:
            raise FleetmemError(done.stderr.removeprefix("fleetmem: ").strip())
        return done.stdout.strip()

    def sync(self, first: bool = False) -> bool:
        """The first sync shows all that it says; later ones only what is news."""
        command = _command("sync") if first else _command("sync", "--quiet", "--coalesce")
        stream = {"stdout": sys.stderr} if first else {"stderr": subprocess.PIPE}
        with subprocess.Popen(command, env=self._environ, text=True, **stream) as process:
            said = self._wait(process)
        if said != self._last_said and not self._running.stopped.is_set():
            print(said, end="", file=sys.stderr, flush=True)
        self._last_said = said
        return bool(process.returncode == 0)

    def _wait(self, process: subprocess.Popen[str]) -> str:
        while True:
            try:
                return process.communicate(timeout=0.5)[1] or ""
            except subprocess.TimeoutExpired:
                if self._running.stopped.is_set():
                    process.terminate()


def enrol(running: Server) -> LocalHost:
    aggregator = running.aggregator
    server_key = identity.public_line(aggregator.key)
    is_elsewhere = enrolment.is_joined() and enrolment.load().server_key != server_key
    if is_elsewhere and not _is_on_loopback(enrolment.load().addresses[0]):
        raise FleetmemError(
            f"This machine already syncs to the aggregator at {enrolment.load().addresses[0]}.",
            "To try a second one beside it, set another FLEETMEM_HOME.",
        )
    host = LocalHost(running, os.environ)
    host.enrol(aggregator.hosts.own_name())
    return host


def _is_on_loopback(address: str) -> bool:
    return split_address(address)[0] in LOOPBACK_FOR.values()


def _command(*arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", "fleetmem", *arguments]
