"""What the probes remember outside the store, so that a damaged store can still be reported."""

from __future__ import annotations

import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from pydantic import BaseModel, Field, ValidationError

from fleetmem.aggregator.service import Aggregator
from fleetmem.core import files
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import aggregator_path

_FILE_NAME = "watch.json"


class Message(BaseModel):
    title: str
    body: str
    kind: str  # Apprise's: failure, success or warning
    delivered_to: list[str] = []  # digests of URLs


class Lasting(BaseModel):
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


@dataclass
class Watch:
    lasting: Lasting
    lock: threading.RLock = field(default_factory=threading.RLock)  # taken before the store's
    is_serving: bool = False
    has_vault: bool = False  # whether it answered, and was writable, in the last whole run
    store_checked_at: float = 0
    store_fault: FleetmemError | None = None
    unrecorded: FleetmemError | None = None  # why the last run's results are not in the store
    looking: dict[str, Future[Any]] = field(default_factory=dict)  # by own probe
    judged_from: dict[int, float] = field(default_factory=dict)  # when each host's last run began

    def save(self) -> None:
        with self.lock, suppress(OSError):  # on a full disk, memory has to do
            files.write_record(aggregator_path(_FILE_NAME), self.lasting.model_dump(mode="json"))


_watches: WeakKeyDictionary[Aggregator, Watch] = WeakKeyDictionary()


def of(aggregator: Aggregator) -> Watch:
    return _watches.get(aggregator) or _watches.setdefault(aggregator, Watch(load()))


def load() -> Lasting:
    try:
        return Lasting.model_validate(files.read_record(aggregator_path(_FILE_NAME)))
    except ValidationError:
        return Lasting()
