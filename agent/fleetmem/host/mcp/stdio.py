"""JSON-RPC over stdin and stdout, a message a line."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from fleetmem.host.mcp.server import INVALID_REQUEST, PARSE_ERROR, Server, failure, is_slow

MAX_FRAME_BYTES = 4 << 20


def serve(server: Server) -> None:
    """Until stdin closes. Calls run in order, except slow ones, which must not hold up the rest."""
    incoming, outgoing = _take_streams()
    one_at_a_time = threading.Lock()

    def send(reply: object) -> None:
        if reply is None:
            return
        data = json.dumps(reply, ensure_ascii=False).encode(errors="replace")
        with one_at_a_time, suppress(BrokenPipeError):
            outgoing.write(data + b"\n")
            outgoing.flush()

    def answer(message: object) -> None:
        send(server.answer(message))

    for frame in _frames(incoming):
        if frame is None:
            send(failure(None, INVALID_REQUEST, f"A message is over {MAX_FRAME_BYTES} bytes."))
            continue
        try:
            message = json.loads(frame.decode("utf-8-sig"), parse_constant=_refuse)
        except (ValueError, RecursionError):
            send(failure(None, PARSE_ERROR, "Send one JSON value a line, in UTF-8."))
            continue
        if is_slow(message):
            threading.Thread(target=answer, args=(message,)).start()
        else:
            answer(message)


def _take_streams() -> tuple[BinaryIO, BinaryIO]:
    """Moves them out of reach, so that no stray print or child process can break a frame."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return incoming, outgoing


def _frames(stream: BinaryIO) -> Iterator[bytes | None]:
    """None stands for a line that was too long to keep."""
    while line := stream.readline(MAX_FRAME_BYTES + 1):
        if len(line) > MAX_FRAME_BYTES:
            while line and not line.endswith(b"\n"):
                line = stream.readline(MAX_FRAME_BYTES)
            yield None
        elif line.strip():
            yield line


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")
