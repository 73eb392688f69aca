"""The one route to the aggregator: the system's `ssh`, with our key and its pinned key."""

from __future__ import annotations

import os
import select
import subprocess
import time

from fleetmem import __version__
from fleetmem.core import wire
from fleetmem.core.addresses import split_address
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import host_path
from fleetmem.host.enrolment import KEY_ALIAS, Enrolment

CONNECT_SECONDS = 10
GREETING_SECONDS = 120  # a whole fleet may be queued ahead of us
REPLY_SECONDS = 600
UNREACHABLE = "cannot be reached"  # the rollout looks for these words
_NEVER = float("inf")

# Options on the command line win over ~/.ssh/config, which may still give aliases and jump hosts.
_OPTIONS = (
    "BatchMode=yes",
    "StrictHostKeyChecking=yes",
    f"HostKeyAlias={KEY_ALIAS}",
    "GlobalKnownHostsFile=/dev/null",
    "UpdateHostKeys=no",
    "CheckHostIP=no",
    "IdentitiesOnly=yes",
    "IdentityAgent=none",
    "PreferredAuthentications=publickey",
    "PubkeyAuthentication=yes",
    "ControlPath=none",
    "ClearAllForwardings=yes",
    "PermitLocalCommand=no",
    "RemoteCommand=none",
    "Compression=no",
    "LogLevel=ERROR",
    f"ConnectTimeout={CONNECT_SECONDS}",
    "ServerAliveInterval=15",
    "ServerAliveCountMax=4",
)


class Unreachable(FleetmemError):
    """Nothing answered. For a laptop away from home this is ordinary."""


class Refused(FleetmemError):
    """One side does not accept the other's key."""


class Connection:
    """An open exchange. `welcome` is the aggregator's answer to our greeting.

    Nothing is waited for beyond `deadline`, which is a time of `time.monotonic`.
    """

    def __init__(self, address: str, server_key: str, deadline: float = _NEVER) -> None:
        self.address, self.server_key, self.deadline = address, server_key, deadline
        try:
            self._ssh = subprocess.Popen(
                ssh_command(address),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
            )
        except FileNotFoundError:
            raise FleetmemError("ssh was not found.", "Install the OpenSSH client.") from None
        assert self._ssh.stdin and self._ssh.stdout
        self._requests, self._replies = self._ssh.stdin.fileno(), self._ssh.stdout.fileno()
        os.set_blocking(self._requests, False)
        self._patience = GREETING_SECONDS
        try:
            self.welcome, _ = self.ask("hello", protocol=wire.PROTOCOL, version=__version__)
        except BaseException:
            self.close()
            raise
        self._patience = REPLY_SECONDS

    def ask(self, op: str, body: bytes = b"", **fields: object) -> tuple[wire.Message, bytes]:
        try:
            self._send(wire.encode({"op": op, **fields}, body))
            reply, body = wire.read_frame(self._receive)
        except (EOFError, BrokenPipeError):
            raise explain(self.address, self.close()) from None
        wire.raise_refusal(reply)
        return reply, body

    def close(self) -> str:
        """End the exchange, and return what `ssh` complained of."""
        if self._ssh.returncode is not None:
            return ""
        try:
            _, complaints = self._ssh.communicate(timeout=self._at_most(5))
        except subprocess.TimeoutExpired:
            self._ssh.kill()
            self._ssh.wait()
            return ""
        return complaints.decode(errors="replace")

    def __enter__(self) -> Connection:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, frame: bytes) -> None:
        unsent = memoryview(frame)
        while unsent:
            self._wait([], [self._requests])
            unsent = unsent[os.write(self._requests, unsent) :]

    def _receive(self, size: int) -> bytes:
        self._wait([self._replies], [])
        return os.read(self._replies, min(size, 65536))

    def _wait(self, readable: list[int], writable: list[int]) -> None:
        seconds = self._at_most(self._patience)
        if not any(select.select(readable, writable, [], seconds)):
            raise Unreachable(
                f"The aggregator at {self.address} was silent for {round(seconds, 1):g} seconds.",
                "Look at its log. What was collected waits in the outbox.",
            )

    def _at_most(self, seconds: float) -> float:
        return max(min(seconds, self.deadline - time.monotonic()), 0)


def connect(enrolment: Enrolment, deadline: float = _NEVER) -> Connection:
    """Try each address in turn. On a strange network, one may belong to somebody else."""
    failures: list[FleetmemError] = []
    for tried, address in enumerate(enrolment.addresses):
        # One that is silent may not use up the time of the others.
        share = (deadline - time.monotonic()) / (len(enrolment.addresses) - tried)
        try:
            connection = Connection(address, enrolment.server_key, time.monotonic() + share)
        except FleetmemError as error:
            failures.append(error)
        else:
            connection.deadline = deadline
            return connection
    # A refusal says more than silence does.
    raise min(failures, key=lambda error: isinstance(error, Unreachable))


def ssh_command(address: str) -> list[str]:
    name, port = split_address(address)
    # Named outright, because ssh looks in the account's home and not in $HOME.
    config = os.path.expanduser("~/.ssh/config")
    command = ["ssh", "-F", config if os.path.exists(config) else os.devnull, "-T", "-a", "-x"]
    own_files = (
        f"IdentityFile={_quoted(host_path('id_ed25519'))}",
        f"UserKnownHostsFile={_quoted(host_path('known_hosts'))}",
    )
    for option in own_files + _OPTIONS:
        command += ["-o", option]
    if port:
        command += ["-p", str(port)]
    return [*command, "-l", "fleetmem", name, wire.COMMAND]


def explain(address: str, complaints: str) -> FleetmemError:
    """Turn what `ssh` printed into a cause and a remedy."""
    if "Host key verification failed" in complaints or "no matching host key" in complaints:
        return Refused(
            f"The host key of the aggregator at {address} has changed, so nothing was sent.",
            "If it was reinstalled, run the rollout again, or `fleetmem join` with the key that "
            "`fleetmem hosts server-key` prints there.",
        )
    key = host_path("id_ed25519")
    if "Permission denied (" in complaints and f'Load key "{key}"' in complaints:
        return Refused(
            f"This host's key, {key}, is damaged or has the wrong owner or mode.",
            "It must be this account's, with mode 600. If it is, delete it and run "
            "`fleetmem doctor`, which says how to get a new one.",
        )
    if "Permission denied (" in complaints:
        return Refused(
            f"The aggregator at {address} refused this host's key: it is not enrolled.",
            "Run `fleetmem hosts add NAME --key KEY` there, with the key that `join` prints here.",
        )
    last_line = complaints.strip().rpartition("\n")[2].strip() or "the connection was closed"
    port = split_address(address)[1]
    firewall = f", and that no firewall blocks {f'port {port}' if port else 'it'}"
    return Unreachable(
        f"The aggregator at {address} {UNREACHABLE} ({last_line}).",
        f"Check that it is running{firewall if 'connect to host' in last_line else ''}. "
        "What was collected waits in the outbox.",
    )


def _quoted(path: str) -> str:
    escaped = path.replace("%", "%%").replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'
