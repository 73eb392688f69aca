"""File writes that survive a crash, and locks that end with their process."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

TEMPORARY_SUFFIX = ".fleetmem-tmp"


def make_private_folder(path: str) -> None:
    """Create the folder and any missing parents, each for its owner only."""
    if os.path.isdir(path):
        return
    parent = os.path.dirname(path)
    make_private_folder(parent)
    with suppress(FileExistsError):
        os.mkdir(path, 0o700)
    flush_folder(parent)


def flush_folder(path: str) -> None:
    """Make the folder's entries durable, where its file system can."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        import errno

        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # SMB and FUSE mounts cannot
            raise
    finally:
        os.close(descriptor)


@contextmanager
def staged(temporary: str, data: bytes, mode: int, flush: bool = True) -> Iterator[None]:
    """Write `data` to `temporary` for the caller to rename. It is never left behind."""
    try:
        remove(temporary)
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(data)
            if flush:
                file.flush()
                os.fsync(file.fileno())
        yield
    finally:
        remove(temporary)


def write_atomic(path: str, data: bytes, mode: int = 0o600, durable: bool = True) -> None:
    """Replace the file whole. Files that can be rebuilt need not be `durable`."""
    folder = os.path.dirname(path)
    make_private_folder(folder)
    temporary = os.path.join(folder, f".{os.urandom(6).hex()}{TEMPORARY_SUFFIX}")
    with staged(temporary, data, mode, flush=durable):
        os.replace(temporary, path)
    if durable:
        flush_folder(folder)


@contextmanager
def streamed(path: str, temporary: str = "") -> Iterator[IO[bytes]]:
    """A private file to write bit by bit. It appears whole or not at all."""
    temporary = temporary or path + TEMPORARY_SUFFIX
    with staged(temporary, b"", 0o600):
        with open(temporary, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)
    flush_folder(os.path.dirname(path) or ".")


def remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)


def remove_temporaries(folder: str) -> None:
    """Clear what a killed writer left. Only for a folder whose one writer is the caller."""
    for name in list_folder(folder):
        if name.endswith(TEMPORARY_SUFFIX):
            remove(os.path.join(folder, name))


def list_folder(path: str) -> list[str]:
    try:
        return sorted(os.listdir(path))
    except FileNotFoundError:
        return []


def read_bytes(path: str) -> bytes | None:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_record(path: str) -> dict[str, Any]:
    """A JSON object that we wrote and can do without: a missing or damaged one reads as empty."""
    try:
        record = json.loads(read_bytes(path) or b"{}")
    except ValueError:
        return {}
    return record if isinstance(record, dict) else {}


def write_record(path: str, record: dict[str, Any], durable: bool = True) -> None:
    write_atomic(path, json.dumps(record, indent=1).encode() + b"\n", durable=durable)


class Lock:
    """An exclusive lock on a file. The system drops it if the holder dies."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._descriptor: int | None = None

    def acquire(self, wait: bool = True) -> bool:
        import fcntl  # the hook before a command takes no lock

        make_private_folder(os.path.dirname(self._path))
        descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            return False
        self._descriptor = descriptor
        return True

    def release(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *_: object) -> None:
        self.release()
