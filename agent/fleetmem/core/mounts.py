"""What kind of file system holds a path, and whether our state and programs can live there."""

from __future__ import annotations

import os
import re

from fleetmem.core.errors import FleetmemError
from fleetmem.core.files import read_bytes

MOUNT_TABLE = "/proc/self/mounts"
MOUNT_ORIGINS = "/proc/self/mountinfo"
NETWORK_TYPES = ("nfs", "nfs4", "cifs", "smb3", "smbfs", "fuse.sshfs", "fuse.rclone", "davfs")
_KERNEL_TYPES = ("proc", "sysfs")


def file_system_of(path: str, mount_table: str) -> str | None:
    """The type of the innermost mount that holds `path`."""
    innermost, kind = "", None
    for line in mount_table.split("\n"):
        fields = line.split(" ")
        if len(fields) < 3:
            continue
        point = _unescaped(fields[1]).rstrip("/") + "/"
        if (path + "/").startswith(point) and len(point) >= len(innermost):
            innermost, kind = point, fields[2]
    return kind


def origin_of(mount_point: str) -> str | None:
    """Of a bind mount: where its folder now is, within its own file system."""
    table = os.fsdecode(read_bytes(MOUNT_ORIGINS) or b"")
    rows = (line.split(" ") for line in table.split("\n") if line)
    return next((row[3] for row in rows if _unescaped(row[4]) == mount_point), None)


def nearest_existing(path: str) -> str:
    while not os.path.lexists(path):
        path = os.path.dirname(path)
    return path


def is_of_kernel(path: str) -> bool:
    """Not even root can make a folder there, whatever its mode says."""
    return _kind_of(path) in _KERNEL_TYPES


def require_executable(path: str) -> None:
    there = nearest_existing(os.path.realpath(path))
    if os.statvfs(there).f_flag & getattr(os, "ST_NOEXEC", 0):  # only Linux has the flag
        raise FleetmemError(
            f"{path} is on a file system that is mounted noexec, so no program can run from it.",
            "Set FLEETMEM_HOME to a folder on another local disk; on TrueNAS, one under /mnt.",
        )


def require_local_disk(path: str) -> None:
    """SQLite's locks do not hold on network file systems."""
    kind = _kind_of(path)
    if kind in NETWORK_TYPES:
        raise FleetmemError(
            f"{path} is on a network file system ({kind}), where SQLite databases get corrupted.",
            "Set FLEETMEM_HOME to a folder on a local disk. The vault may stay on the share.",
        )


def _kind_of(path: str) -> str | None:
    return file_system_of(os.path.realpath(path), os.fsdecode(read_bytes(MOUNT_TABLE) or b""))


def _unescaped(field: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), field)
