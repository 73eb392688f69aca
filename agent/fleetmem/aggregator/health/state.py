"""Health state that is kept outside the store, so that a damaged store can be reported."""

import time
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from fleetmem.aggregator.faults import explained
from fleetmem.aggregator.locks import Locks
from fleetmem.core import files, sqlite
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import aggregator_path

_FILE_NAME = "watch.json"


class Message(BaseModel):
    title: str
    body: str
    kind: str  # Apprise's: failure, success or warning
    delivered_to: list[str] = []  # digests of URLs


class Saved(BaseModel):
    """The part that outlives a restart."""

    since: float = Field(default_factory=time.time)  # the first night is due some hours later
    last_run_at: float | None = None
    outage_at: float = 0  # when hosts last could not sync through a fault of the aggregator
    blocked_at: float = 0  # a night that ended before this has not made up for the outage
    night_ended_at: float = 0
    failing_since: dict[int, dict[str, float]] = {}  # by host and probe
    announced: dict[int, list[str]] = {}  # faults that were sent, by host
    mended: dict[int, list[str]] = {}  # those that have cleared, until all of the host is well
    unsent: list[Message] = []
    alert_fault: str = ""
    heartbeat_fault: str = ""


def load() -> Saved:
    try:
        return Saved.model_validate(files.read_record(aggregator_path(_FILE_NAME)))
    except ValidationError:
        return Saved()


def save(saved: Saved) -> None:
    with suppress(OSError):  # on a full disk, what is in memory has to do
        files.write_record(aggregator_path(_FILE_NAME), saved.model_dump(mode="json"))


@dataclass
class HealthState:
    locks: Locks
    saved: Saved = field(default_factory=load)
    is_serving: bool = False
    has_vault: bool = False  # whether it answered, and was writable, in the last whole run
    store_checked_at: float = 0
    store_fault: FleetmemError | None = None
    unrecorded: FleetmemError | None = None  # why the last run's results are not in the store
    observing: dict[str, Future[Any]] = field(default_factory=dict)  # by probe of the aggregator
    judged_from: dict[int, float] = field(default_factory=dict)  # when each host's last run began
    # Hosts with a report that nobody has looked at, and whether it calls for a run in any case.
    reported: dict[int, bool] = field(default_factory=dict)
    followed: set[int] = field(default_factory=set)  # hosts that are being probed for that
    mount_origins: dict[str, str | None] = field(default_factory=dict)  # as first observed

    def note(self, error: Exception) -> None:
        """Damage that a reader met counts at once, and the next run reads the whole store."""
        if sqlite.is_corrupt(error):
            self.store_fault, self.store_checked_at = explained(error), 0

    def save(self) -> None:
        with self.locks.health:
            save(self.saved)
