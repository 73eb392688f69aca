"""When the last backup was made."""

from __future__ import annotations

from fleetmem.core import files, times
from fleetmem.core.home import aggregator_path

_RECORD = "last-backup.json"


def last() -> str | None:
    return times.normalize(files.read_record(aggregator_path(_RECORD)).get("at"))


def record(place: str) -> None:
    files.write_record(aggregator_path(_RECORD), {"at": times.now(), "place": place})
