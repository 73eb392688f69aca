"""The wire format between a host and the aggregator.

A host runs one fixed command over SSH, then sends requests and reads one reply to each. Both are
frames: a 4-byte length, a flag byte (1: zlib), then a line of JSON and, after it, optional raw
bytes. A reply with `error` is a refusal. The first request, `hello`, agrees on the protocol and
returns the epoch and the host's policy. `aggregator.api.requests` has the others.
"""

from __future__ import annotations

import json
import zlib
from typing import Any, Callable

from fleetmem.core.errors import FleetmemError

COMMAND = "fleetmem-sync"
PROTOCOL = 1
OLDEST_PROTOCOL = 1

MAX_FRAME_BYTES = 16 * 2**20  # before and after decompression
_HEAD_BYTES = 5
_PLAIN, _ZLIB = 0, 1
_WORTH_COMPRESSING_BYTES = 4096

Message = dict[str, Any]


class WireError(FleetmemError):
    """The stream is not in our format, so nothing more on it can be trusted."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, "Check that both sides run fleetmem, then sync again.")


def encode(message: Message, body: bytes = b"") -> bytes:
    payload = json.dumps(message, separators=(",", ":")).encode() + b"\n" + body
    _check_size(len(payload))
    flag = _PLAIN
    if len(payload) >= _WORTH_COMPRESSING_BYTES:
        packed = zlib.compress(payload, 1)
        if len(packed) < len(payload):
            payload, flag = packed, _ZLIB
    return len(payload).to_bytes(4, "big") + bytes([flag]) + payload


def read_frame(receive: Callable[[int], bytes]) -> tuple[Message, bytes]:
    """Read one frame with a function like `socket.recv`. Raises EOFError if the stream ends."""
    head = _read_exactly(receive, _HEAD_BYTES)
    size, flag = int.from_bytes(head[:4], "big"), head[4]
    if flag not in (_PLAIN, _ZLIB):
        raise WireError("The other side sent something that is not a fleetmem frame.")
    _check_size(size)
    payload = _read_exactly(receive, size)
    line, _, body = (_inflate(payload) if flag == _ZLIB else payload).partition(b"\n")
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        message = None
    if not isinstance(message, dict):
        raise WireError("A frame does not start with a JSON object.")
    return message, body


def check_protocol(spoken: object) -> None:
    """On the aggregator: refuse a host's version of the format, saying which side is behind."""
    if not isinstance(spoken, int):
        raise WireError("The first request names no protocol version.")
    if spoken > PROTOCOL:
        raise FleetmemError(
            f"This host speaks protocol {spoken}, but the aggregator only knows {PROTOCOL}.",
            "Upgrade the aggregator.",
        )
    if spoken < OLDEST_PROTOCOL:
        raise FleetmemError(
            f"This host speaks protocol {spoken}; the aggregator needs {OLDEST_PROTOCOL} or later.",
            "Upgrade fleetmem on this host.",
        )


def refusal(error: FleetmemError) -> Message:
    return {"error": error.cause, "remedy": error.remedy}


def raise_refusal(reply: Message) -> None:
    if "error" in reply:
        raise FleetmemError(str(reply["error"]), str(reply.get("remedy", "")))


def _check_size(size: int) -> None:
    if size > MAX_FRAME_BYTES:
        raise WireError(f"A frame is over the limit of {MAX_FRAME_BYTES // 2**20} MiB.")


def _read_exactly(receive: Callable[[int], bytes], size: int) -> bytes:
    data = bytearray()
    while len(data) < size:
        chunk = receive(min(size - len(data), 2**20))
        if not chunk:
            raise EOFError
        data += chunk
    return bytes(data)


def _inflate(packed: bytes) -> bytes:
    inflater = zlib.decompressobj()
    try:
        payload = inflater.decompress(packed, MAX_FRAME_BYTES + 1)
    except zlib.error:
        raise WireError("A compressed frame is damaged.") from None
    _check_size(len(payload))
    if not inflater.eof:
        raise WireError("A compressed frame is cut short.")
    return payload
