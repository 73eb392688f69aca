"""Reading and replacing files that belong to other programs and to the user."""

from __future__ import annotations

import contextlib
import os
import stat

from fleetmem.core.errors import FleetmemError
from fleetmem.core.files import staged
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


def replace(path: str, old: str | None, new: str | None, new_file_mode: int = 0o644) -> None:
    """Turn `old` into `new` atomically; None is an absent file. `path` is not a symlink."""
    try:
        like = None if old is None else os.stat(path)
        if like and not like.st_mode & 0o222:
            raise PermissionError(0, "it is read-only")
        if new is None:
            _check_unchanged(path, old)
            os.unlink(path)
            return
        folder = os.path.dirname(path)
        os.makedirs(folder, exist_ok=True)
        temporary = os.path.join(folder, f".fleetmem-{os.getpid()}.tmp")
        with staged(temporary, new.encode(), 0o600 if like else new_file_mode):
            if like:
                with contextlib.suppress(PermissionError):
                    os.chown(temporary, like.st_uid, like.st_gid)
                os.chmod(temporary, stat.S_IMODE(like.st_mode))
            _check_unchanged(path, old)
            os.replace(temporary, path)
    except OSError as error:
        raise FleetmemError(
            f"{path} cannot be written: {error.strerror}.",
            "Make it and its folder writable, then run the command again.",
        ) from error


def _check_unchanged(path: str, old: str | None) -> None:
    if read_text(path) != old:
        raise FleetmemError(f"{path} changed while it was being edited.", "Run the command again.")
