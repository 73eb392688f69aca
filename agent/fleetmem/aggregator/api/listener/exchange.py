"""One host's requests, answered in turn."""

from typing import Any

import paramiko

from fleetmem import __version__
from fleetmem.aggregator import faults
from fleetmem.aggregator.api.requests import REQUESTS, field
from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.logs import log
from fleetmem.aggregator.memory import native
from fleetmem.aggregator.memory.item_records import NEWS
from fleetmem.aggregator.publish import ledger_copy
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.store import ledger
from fleetmem.core import wire
from fleetmem.core.errors import FleetmemError
from fleetmem.core.session import READERS_VERSION, shorten


class Exchange:
    def __init__(self, aggregator: Aggregator, key: str, peer: str) -> None:
        self._aggregator = aggregator
        self._key, self._peer = key, peer
        self._was_greeted = False

    def serve(self, channel: paramiko.Channel) -> None:
        """Until the host hangs up, or sends something that is not a frame."""
        while True:
            try:
                message, body = wire.read_frame(channel.recv)
            except EOFError:
                return
            except wire.WireError as error:
                log.warning("Ended an exchange", peer=self._peer, why=error.cause)
                channel.sendall(wire.encode(wire.refusal(error)))
                return
            # A view, since paramiko slices off what is left after every packet.
            channel.sendall(memoryview(self._reply(message, body)))  # type: ignore[arg-type]

    def _reply(self, message: wire.Message, body: bytes) -> bytes:
        try:
            answer = self._answer(message, body)
            return wire.encode(*answer) if isinstance(answer, tuple) else wire.encode(answer)
        except Exception as error:
            if self._aggregator.stopping.is_set():
                raise EOFError from None
            self._aggregator.health.note(error)
            return wire.encode(wire.refusal(faults.explained(error)))

    def _answer(self, message: wire.Message, body: bytes) -> Any:
        host = self._aggregator.hosts.by_key(self._key)  # each time: it may have been removed
        if host is None:
            raise FleetmemError("This host's key was revoked.", "Enrol it again with `hosts add`.")
        request = field(message, "op", str)
        if request == "hello":
            with self._aggregator.store.lock:  # one wait for it, rather than one for each query
                return self._welcome(host, message)
        if not self._was_greeted:
            raise wire.WireError("The first request must be a greeting.")
        if request not in REQUESTS:
            raise FleetmemError(
                f"The aggregator does not know the request {shorten(request, 40)!r}.",
                "Upgrade the aggregator.",
            )
        return REQUESTS[request](self._aggregator, host, message, body)

    def _welcome(self, host: Host, message: wire.Message) -> wire.Message:
        aggregator, store = self._aggregator, self._aggregator.store
        version = shorten(str(message.get("version")), 40).encode("ascii", "replace").decode()
        aggregator.hosts.note_greeting(host, self._peer, version)
        wire.check_protocol(message.get("protocol"))
        self._was_greeted = True
        return {
            "protocol": wire.PROTOCOL,
            "version": __version__,
            "epoch": store.get("epoch"),
            "readers": READERS_VERSION,
            "received": store.value("SELECT received FROM hosts WHERE id = ?", host.id),
            "blocked": aggregator.ledger.digests(ledger.SECRET),
            "ledger": ledger_copy.version(aggregator.ledger),
            # By these a host can tell that the vault may lack memory that its replica has.
            "vault_id": aggregator.vault.marker and aggregator.vault.marker.id,
            "news": store.get(NEWS) or 0,
            "has_losses": aggregator.departures.has_losses(),
            "native": native.version(store, host),
            "moves": True,  # it knows the requests `filed` and `move`
            "has_checks": bool(aggregator.fact_checks.wanted_of(host)),
            "name": host.name,
            "machines": {} if host.policy.vault == "none" else aggregator.hosts.machines(),
            "share": host.policy.vault,
            "folders": host.policy.shared_folders,
            "write_memory": host.policy.write_memory,
            "probes": [
                probe.model_dump(exclude_defaults=True)
                for probe in host.policy.probes
                if probe.runs_on_host
            ],
            "vault": str(aggregator.vault.root),
            "vault_name": aggregator.vault.root.name,
            "subfolder": aggregator.vault.layout.subfolder,
        }
