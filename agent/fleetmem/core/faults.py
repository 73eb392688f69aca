"""Puts faults of the disk and of SQLite into words that name a remedy."""

from __future__ import annotations

import errno
import sqlite3

from fleetmem.core.errors import FleetmemError

_FREE_SPACE = "Free some disk space and try again. Nothing was lost."


def explain_fault(error: Exception) -> FleetmemError | None:
    """None for an error that is a bug of ours rather than a fault of the machine."""
    if isinstance(error, FleetmemError):
        return error
    if isinstance(error, OSError):
        cause = f"{error.filename}: {error.strerror}." if error.filename else f"{error}."
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return FleetmemError(cause, _FREE_SPACE)
        return FleetmemError(cause, "Check the path, its owner and its disk, then try again.")
    if type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError):
        remedy = _FREE_SPACE if "full" in str(error) else "Check the disk that holds FLEETMEM_HOME."
        return FleetmemError(f"A database failed: {error}.", remedy)
    return None
