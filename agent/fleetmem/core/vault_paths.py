"""Paths inside the vault: where our notes are, and which paths are safe to use at all."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import NamedTuple

from fleetmem.core.errors import FleetmemError

META = "Meta"
HISTORY = "Meta/session-history.md"
MARKER = ".fleetmem/vault.json"
MAX_NOTE_BYTES = 8 * 2**20  # a larger file is not sent to hosts or indexed
_MAX_PATH_BYTES = 900
_MAX_NAME_BYTES = 255
SAVE_AS_UTF8 = "Save it as UTF-8; Obsidian cannot read it either."


class NotText(FleetmemError):
    """The note is left as it is, and none of it is read."""


class Layout(NamedTuple):
    """The three generated folders, which may sit under a subfolder."""

    subfolder: str = ""

    @property
    def sessions(self) -> str:
        return self._under("Sessions")

    @property
    def projects(self) -> str:
        return self._under("Projects")

    @property
    def hosts(self) -> str:
        return self._under("Hosts")

    @property
    def logbook(self) -> str:
        return f"{self.sessions}/Logbook"

    @property
    def generated(self) -> tuple[str, str, str]:
        return self.sessions, self.projects, self.hosts

    def _under(self, name: str) -> str:
        return f"{self.subfolder}/{name}" if self.subfolder else name


def is_inside(path: str, folder: str) -> bool:
    return path.startswith(folder + "/")


def is_safe(path: object) -> bool:
    """A relative path that stays in the vault and out of dot-folders, on every system."""
    if not isinstance(path, str) or "\\" in path:
        return False
    if not path.isprintable() and any(c < " " or "\ud800" <= c <= "\udfff" for c in path):
        return False
    enclosed = f"/{path}/"
    if "//" in enclosed or "/." in enclosed:
        return False
    data = path.encode()
    return len(data) <= _MAX_NAME_BYTES or (
        len(data) <= _MAX_PATH_BYTES and max(map(len, data.split(b"/"))) <= _MAX_NAME_BYTES
    )


def checked(path: str) -> str:
    if not is_safe(path):
        raise FleetmemError(
            f"{str(path)[:200]!r} is not a path inside the vault.",
            "Give a relative path such as Meta/memory.md, with no part that starts with a dot.",
        )
    return path


def is_conflict_copy(path: str) -> bool:
    """A copy that Syncthing or Obsidian Sync made when two edits met."""
    return ".sync-conflict-" in path or "(conflicted copy" in path.lower()


def original_of(path: str) -> str:
    """The note that a conflict copy was made from."""
    return re.sub(r"(?i)\.sync-conflict-[^./]*| ?\([^()/]*conflicted copy[^()/]*\)", "", path)


def decode(path: str, data: bytes) -> str:
    """Notes are UTF-8, as in Obsidian. A byte order mark stays, so that an edit keeps it."""
    with suppress(UnicodeDecodeError):
        if b"\0" not in data:
            return data.decode()
    raise NotText(f"{path} is not UTF-8 text.", SAVE_AS_UTF8)
