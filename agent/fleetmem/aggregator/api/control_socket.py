"""Serves `core.control`. Only the owner can reach the socket, since its folder is private."""

import os
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from fleetmem.aggregator import faults
from fleetmem.aggregator.api import operations
from fleetmem.aggregator.service import Aggregator
from fleetmem.core import control, files, wire
from fleetmem.core.home import aggregator_path


class _Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 128


@contextmanager
def serving(aggregator: Aggregator) -> Iterator[None]:
    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with suppress(EOFError, ConnectionError, wire.WireError):
                message, _ = wire.read_frame(self.request.recv)
                self.request.sendall(_answer(aggregator, message))

    path = aggregator_path(control.SOCKET_NAME)
    files.remove(path)  # we hold the lock, so it is a dead process's
    with control.socket_address(aggregator_path()) as address:
        server = _Server(address, Handler)
    with suppress(OSError):  # a folder that macOS shares with podman refuses this
        os.chmod(path, 0o600)
    threading.Thread(target=server.serve_forever, name="control", daemon=True).start()
    try:
        yield
    finally:
        files.remove(path)
        server.shutdown()
        server.server_close()


def _answer(aggregator: Aggregator, message: wire.Message) -> bytes:
    try:
        result = operations.run(aggregator, message["op"], message["arguments"])
        return wire.encode({"result": result})
    except Exception as error:
        aggregator.health.note(error)
        return wire.encode(wire.refusal(faults.explained(error)))
