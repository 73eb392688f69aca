"""Reading a file of JSON lines from where the last read stopped."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from typing import IO, Optional
from zlib import crc32

from fleetmem.host.sources.contract import Cursor, Sink
from fleetmem.host.sources.fields import JSON, MALFORMED, UNKNOWN_SHAPE, Malformed, Record, decode

MAX_LINE_BYTES = 32 * 2**20
WHOLE_CHECK_BYTES = 4 * 2**20  # a longer file that grew is recognised by samples
_BUFFER_BYTES = 2**16
_RUN_BYTES = 2**17
_SAMPLES = 32
_SAMPLE_BYTES = 2**14
_MOST_FALSE_STARTS = 200

# Takes a record and its line number, and says whether the record is of a known kind.
Handler = Callable[[Record, int], bool]
_Line = tuple[int, bool, list[Optional[Record]]]  # its number, whether it is finished, its records


class Log:
    """A JSONL file, how far we have read it, and the `state` that its reader needs to go on.

    A file that was rewritten is read from the start, with an empty state. So is one whose session
    was not announced yet, or whose reader was holding words, since a cursor must hold no text.
    """

    state: Record
    _offset: int
    _has_content = False

    def __init__(self, path: str, cursor: Cursor) -> None:
        self.path = path
        self.restart()
        state = cursor.get("state", {})
        if state.get("announced") and not state.get("holding") and _only_grew(path, cursor):
            self._offset, self._line, self._crc = cursor["offset"], cursor["line"], cursor["crc"]
            self._understood = True
            self.state = json.loads(json.dumps(state))  # a failed read changes nothing

    def restart(self) -> None:
        self._offset = self._line = self._crc = 0
        self._understood = False
        self.state = {}

    @property
    def at_start(self) -> bool:
        return self._offset == 0

    def read(self, sink: Sink, handle: Handler) -> Cursor:
        """Read a file that is a unit by itself."""
        if self.at_start:
            sink.from_start()
        return self.advance(sink, handle)

    def advance(self, sink: Sink, handle: Handler) -> Cursor:
        with open(self.path, "rb", buffering=_BUFFER_BYTES) as file:
            file.seek(self._offset)
            self.consume(file, sink, handle)
            if not self._understood:
                return {}
            size = file.tell()
            return {
                "offset": self._offset,
                "line": self._line,
                "crc": self._crc,
                "size": size,
                "samples": _samples(file, self._offset),
                "state": self.state,
            }

    def consume(self, stream: IO[bytes], sink: Sink, handle: Handler) -> None:
        """Hand over every whole record. An unfinished last line is left for the next read."""
        self._has_content = False
        for run in self._runs(stream, sink):
            for number, finished, records in run:
                for record in records:
                    if record is not None:
                        self._has_content = True
                        try:
                            self._understood |= handle(record, number)
                        except Malformed:
                            sink.problem(MALFORMED)
                    if len(records) > 1 or not finished:
                        self.state["glued"] = self.state.get("glued", 0) + 1
                if finished:
                    self.state.pop("glued", None)
        if self._has_content and not self._understood:
            sink.problem(UNKNOWN_SHAPE)

    def _runs(self, stream: IO[bytes], sink: Sink) -> Iterator[list[_Line]]:
        """Parsing many lines and then handling them keeps each step's code in the CPU's cache."""
        run: list[_Line] = []
        began = self._offset
        try:
            while line := stream.readline(MAX_LINE_BYTES):
                finished = line[-1] == 10
                if not finished and len(line) == MAX_LINE_BYTES:
                    self._skip_long_line(line, stream, sink)
                    continue
                if not finished and not isinstance(decode(line), dict):
                    self._has_content |= line.lstrip(b"\xef\xbb\xbf \t\r")[:1] not in (b"", b"{")
                    break
                run.append((self._line, finished, _parse(line, sink)))
                self._line += finished
                self._offset += len(line)
                self._crc = crc32(line, self._crc)
                del line  # it may be huge
                if self._offset - began > _RUN_BYTES:
                    yield run
                    run, began = [], self._offset
        except Exception:
            yield run  # what came before the fault is whole
            raise
        yield run

    def _skip_long_line(self, chunk: bytes, stream: IO[bytes], sink: Sink) -> None:
        sink.problem(f"line is longer than {MAX_LINE_BYTES // 2**20} MiB")
        while chunk:
            self._offset += len(chunk)
            self._crc = crc32(chunk, self._crc)
            if chunk.endswith(b"\n"):
                self._line += 1
                return
            chunk = stream.readline(_BUFFER_BYTES)


def _parse(line: bytes, sink: Sink) -> list[Record | None]:
    # A crash can leave NULs before a good record.
    text = line.decode(errors="replace").lstrip("\ufeff\0")
    records = _split(text)
    if "\ufffd" in text and text.count("\ufffd") > line.count("\ufffd".encode()):
        sink.problem("line is not valid UTF-8")
    elif None in records:
        sink.problem("line is not JSON" if decode(text) is None else "line is not a JSON object")
    return records


def _split(line: str) -> list[Record | None]:
    """The records of a line, with None for what is torn.

    A program that is killed while writing goes on, at its next start, in the middle of the line.
    """
    try:  # nearly every line; `decode` would also match two patterns for the space around it
        whole, end = JSON.raw_decode(line)
        if isinstance(whole, dict) and line[end:] == "\n":
            return [whole]
    except (ValueError, RecursionError):
        pass
    if isinstance(whole := decode(line), dict):
        return [whole]
    parts: list[Record | None] = []
    taken = start = false_starts = 0
    while (start := line.find('{"', start)) >= 0 and false_starts < _MOST_FALSE_STARTS:
        try:
            record, end = JSON.raw_decode(line, start)
        except (ValueError, RecursionError):
            start, false_starts = start + 1, false_starts + 1
            continue
        if _stands_alone(line, taken, start, end):
            parts += [None, record] if line[taken:start].strip(" \t\0") else [record]
            taken = end
        start = end
    return [*parts, None] if line[taken:].strip() else parts


def _stands_alone(line: str, torn: int, start: int, end: int) -> bool:
    """Whether an object is a record, and not a value within the torn one before it."""
    if line[end : end + 80].strip()[:1] not in ("", "{", "\0"):
        return False
    first_name = line[start : line.find('"', start + 2) + 1]
    is_value = line[max(torn, start - 4) : start].rstrip().endswith(('":', "[", "},"))
    return not is_value or line.startswith(first_name, torn)


def _only_grew(path: str, cursor: Cursor) -> bool:
    offset = cursor["offset"]
    with open(path, "rb", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size
        if size < offset:
            return False
        if offset > WHOLE_CHECK_BYTES and size > cursor["size"]:
            return bool(_samples(file, offset) == cursor["samples"])
        crc = 0
        while offset and (chunk := file.read(min(offset, 2**18))):
            crc = crc32(chunk, crc)
            offset -= len(chunk)
        return bool(crc == cursor["crc"])


def _samples(file: IO[bytes], length: int) -> int | None:
    """A fingerprint of the inode, and of windows spread from the first byte to the last."""
    if length <= WHOLE_CHECK_BYTES:
        return None
    crc = crc32(str(os.fstat(file.fileno()).st_ino).encode())
    for window in range(_SAMPLES + 1):
        start = (length - _SAMPLE_BYTES) * window // _SAMPLES
        crc = crc32(os.pread(file.fileno(), _SAMPLE_BYTES, start), crc)
    return crc


def skim(path: str, containing: bytes = b"") -> Iterator[tuple[int, Record]]:
    """Look ahead, or into another file. Faults are left for that file's own read to count."""
    try:
        with open(path, "rb") as file:
            yield from skim_stream(file, containing)
    except OSError:
        return


def skim_stream(stream: IO[bytes], containing: bytes = b"") -> Iterator[tuple[int, Record]]:
    number = 0
    while line := stream.readline(MAX_LINE_BYTES):
        if containing in line:
            records = _split(line.decode(errors="replace").lstrip("\ufeff\0"))
            yield from ((number, record) for record in records if record is not None)
        number += line.endswith(b"\n")
