"""Reading and replacing files that belong to other programs and to the user."""

from __future__ import annotations

import contextlib
import os
import stat

from fleetmem.core.errors import FleetmemError
from fleetmem.host.integrations.edits.syntax import syntax_error


def read_text(path: str) -> str | None:
    """The file with its line endings and byte-order mark as they are, or None if it is absent."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise FleetmemError(f"{path} is not a regular file.", "Move it away and try again.")
        with open(path, "rb") as file:
            data = file.read()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise FleetmemError(
            f"{path} cannot be read: {error.strerror}.", "Check it and the folders above it."
        ) from error
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        good = data[: error.start].decode()
        raise syntax_error(path, good, len(good), "this is not UTF-8 text") from None


def missing_folders(path: str) -> list[str]:
    missing = []
    while not os.path.exists(path := os.path.dirname(path)):
        missing.append(path)
    return missing


def replace(path: str, old: str | None, new: str | None, new_file_mode: int = 0o666) -> None:
    """Turn `old` into `new` atomically; None is an absent file. `path` is not a symlink."""
    temporary = os.path.join(os.path.dirname(path), f".fleetmem-{os.getpid()}.tmp")
    try:
        if old is not None and not os.stat(path).st_mode & 0o222:
            raise PermissionError(0, "it is read-only")
        if new is not None:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            _write(temporary, new, None if old is None else os.stat(path), new_file_mode)
        if read_text(path) != old:
            raise FleetmemError(
                f"{path} changed while it was being edited.", "Run the command again."
            )
        if new is None:
            os.unlink(path)
        else:
            os.replace(temporary, path)
    except OSError as error:
        raise FleetmemError(
            f"{path} cannot be written: {error.strerror}.",
            "Make it and its folder writable, then run the command again.",
        ) from error
    finally:
        with contextlib.suppress(OSError):
            os.unlink(temporary)


def _write(path: str, text: str, like: os.stat_result | None, mode: int) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if like else mode)
    with open(descriptor, "wb") as file:
        if like:
            with contextlib.suppress(PermissionError):
                os.fchown(descriptor, like.st_uid, like.st_gid)
            os.fchmod(descriptor, stat.S_IMODE(like.st_mode))
        file.write(text.encode())
        file.flush()
        os.fsync(descriptor)
