"""What the probes last found, as the status page, `verify` and agents see it. Times are UTC."""

from dataclasses import dataclass
from enum import StrEnum

from fleetmem.aggregator.hosts.registry import Host
from fleetmem.core.probe_result import Result

AGGREGATOR_ID = 0
AGGREGATOR_NAME = "aggregator"
REGRESSED = "Memory has regressed"  # a headline, and how the detail of that fault begins


class HostState(StrEnum):
    OK = "ok"
    IDLE = "idle"  # healthy, with no recent session
    ASLEEP = "asleep"  # away, as it often is, and within its grace period
    LATE = "late"  # its syncs have stopped, and nothing else is known to be wrong
    FAILING = "failing"
    NEVER_SEEN = "never seen"

    @property
    def is_well(self) -> bool:
        return self in (HostState.OK, HostState.IDLE, HostState.ASLEEP)


class FleetState(StrEnum):
    OK = "ok"
    FAILING = "failing"
    STALE = "stale"  # nothing was wrong, but that was too long ago to count
    UNCHECKED = "unchecked"


@dataclass(frozen=True)
class Finding:
    """What one run found of a host, or of the aggregator itself."""

    host: Host | None
    state: HostState
    results: list[Result]

    @property
    def id(self) -> int:
        return self.host.id if self.host else AGGREGATOR_ID

    @property
    def name(self) -> str:
        return self.host.name if self.host else AGGREGATOR_NAME


@dataclass(frozen=True)
class LastChange:
    """A command that changed the machine of a failing probe."""

    text: str  # who ran what, and when
    title: str  # of its session
    session_id: str
    path: str | None


@dataclass(frozen=True)
class Probe:
    name: str
    state: str  # ok, warn, fail, down or skipped: see `core.probe_result`
    detail: str
    expected: str
    remedy: str
    optional: bool
    since: str  # when it came into this state
    changes: tuple[LastChange, ...] = ()


@dataclass(frozen=True)
class Sample:
    """One host in one run."""

    at: str
    state: HostState
    faults: tuple[str, ...]  # names of the probes that failed
    warnings: tuple[str, ...]  # and of those that warned or were down


@dataclass(frozen=True)
class Backlog:
    """For a host, batches in its outbox. For the aggregator, notes that are not written yet."""

    count: int = 0
    size: int = 0  # bytes
    oldest_at: str | None = None


@dataclass(frozen=True)
class HostStatus:
    name: str
    state: HostState
    since: str | None = None
    checked_at: str | None = None
    last_contact: str | None = None
    last_session: str | None = None
    sessions: int = 0
    backlog: Backlog = Backlog()
    version: str | None = None
    probes: tuple[Probe, ...] = ()
    history: tuple[Sample, ...] = ()  # oldest first


@dataclass(frozen=True)
class Overview:
    state: FleetState
    headline: str
    summary: str  # one sentence
    checked_at: str | None
    aggregator: HostStatus
    hosts: tuple[HostStatus, ...]
    next_step: str = ""  # while no host is enrolled, or no agent is wired

    @property
    def ok(self) -> bool:
        return self.state is FleetState.OK


@dataclass(frozen=True)
class Transition:
    at: str
    host: str
    probe: str | None  # None for the state of the host as a whole
    before: str | None
    after: str
    detail: str
