"""Runs `program` on demand, and ends it when it is idle, which gives all of its memory back."""

import os
import select
import subprocess
import sys
import threading
from pathlib import Path

import fleetmem
from fleetmem.core import wire
from fleetmem.core.errors import FleetmemError

IDLE_SECONDS = 20
_PROGRAM = "fleetmem.aggregator.meaning.program"
_LOOK_SECONDS = 0.2
# One core, and no reports to the libraries' makers.
_VARIABLES = {
    "OPENBLAS_NUM_THREADS": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}


class ModelProcess:
    """Any thread may use it. It answers one request at a time."""

    def __init__(self, niceness: int, stopping: threading.Event) -> None:
        self._niceness, self._stopping = niceness, stopping
        self._lock = threading.RLock()
        self._child: subprocess.Popen[bytes] | None = None
        self._timer: threading.Timer | None = None

    def ask(self, op: str, **arguments: object) -> tuple[wire.Message, bytes]:
        with self._lock:
            try:
                reply, body = self._exchange(wire.encode({"op": op, "arguments": arguments}))
            except (EOFError, BrokenPipeError, wire.WireError):
                raise FleetmemError(
                    f"The embedding model's process ended with code {self.end()}.",
                    "Check that the aggregator's machine has 200 MB of memory to spare.",
                ) from None
            self._end_when_idle()
        wire.raise_refusal(reply)
        return reply, body

    def end(self) -> int | None:
        """Waits for a request that is being answered, unless `stopping`. Returns the exit code."""
        with self._lock:
            child, self._child = self._child, None
            if self._timer:
                self._timer.cancel()
            if child is None:
                return None
            with child:
                child.kill()
            return child.returncode

    def _exchange(self, frame: bytes) -> tuple[wire.Message, bytes]:
        if self._timer:
            self._timer.cancel()
        if self._child is None or self._child.poll() is not None:
            self.end()
            self._child = self._start()
        assert self._child.stdin and self._child.stdout
        replies = self._child.stdout.fileno()

        def receive(size: int) -> bytes:
            while not self._stopping.is_set():
                if select.select([replies], [], [], _LOOK_SECONDS)[0]:
                    return os.read(replies, size)
            raise EOFError

        unsent = memoryview(frame)
        while unsent:
            unsent = unsent[os.write(self._child.stdin.fileno(), unsent) :]
        return wire.read_frame(receive)

    def _start(self) -> subprocess.Popen[bytes]:
        source = str(Path(fleetmem.__file__).parents[1])
        paths = os.pathsep.join(filter(None, (source, os.environ.get("PYTHONPATH"))))
        return subprocess.Popen(
            [sys.executable, "-P", "-m", _PROGRAM, str(self._niceness)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # a library's complaint may quote the text
            env={**os.environ, **_VARIABLES, "PYTHONPATH": paths},
        )

    def _end_when_idle(self) -> None:
        self._timer = threading.Timer(IDLE_SECONDS, self.end)
        self._timer.daemon = True
        self._timer.start()
