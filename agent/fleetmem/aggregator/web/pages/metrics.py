"""Prometheus gauges, worked out from the store at each scrape."""

from prometheus_client import CollectorRegistry, Gauge, ProcessCollector
from prometheus_client.exposition import choose_encoder
from starlette.requests import Request
from starlette.responses import Response

from fleetmem import __version__
from fleetmem.aggregator.health.model import HostState, HostStatus
from fleetmem.aggregator.probes import history
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.web import activity, night
from fleetmem.core import times
from fleetmem.core.probe_result import DOWN, FAIL, SKIPPED

HELP = {
    "info": "The aggregator's version.",
    "ok": "1 if all is well, by probes that ran recently.",
    "last_verify_timestamp_seconds": "When the probes last ran.",
    "sessions": "Sessions in the archive.",
    "steps": "Steps in all sessions.",
    "notes_waiting": "Notes that are not written yet.",
    "nightly_ok": "0 if the last nightly run failed, or one is overdue.",
    "nightly_last_run_timestamp_seconds": "When the last nightly run ended.",
    "nightly_pending_sessions": "Sessions that no night has read yet.",
    "last_backup_timestamp_seconds": "When the last backup was made.",
    "benchmark_passed": "Probes of memory that passed at the last save.",
    "benchmark_probes": "Probes of memory at the last save.",
    "host_ok": "1 if the host is ok, idle or asleep.",
    "host_state": "1 for the state that the host is in.",
    "host_sessions": "Sessions archived from the host.",
    "host_backlog_batches": "Batches in the host's outbox.",
    "host_backlog_bytes": "Size of the host's outbox.",
    "host_last_contact_timestamp_seconds": "When the host last synced or answered.",
    "host_last_session_timestamp_seconds": "When its latest session was last active.",
    "probe_ok": "0 if the probe fails or is down. A skipped probe is absent.",
}


class _Gauges:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self._made: dict[str, Gauge] = {}

    def set(self, metric: str, value: float | str | None, **labels: str) -> None:
        """Text is a time. What is not known is left out, since a zero would mislead."""
        if value is None:
            return
        if metric not in self._made:
            name = f"fleetmem_{metric}"
            self._made[metric] = Gauge(name, HELP[metric], list(labels), registry=self.registry)
        gauge = self._made[metric].labels(**labels) if labels else self._made[metric]
        gauge.set(times.to_seconds(value) if isinstance(value, str) else value)


def respond(aggregator: Aggregator, request: Request) -> Response:
    gauges = _Gauges()
    gauges.set("info", 1, version=__version__)
    try:
        _add_fleet(gauges, aggregator)
    except Exception as error:  # a scrape that fails would carry no `ok` to alert on
        gauges.set("ok", history.unreadable(aggregator, error).ok)
    ProcessCollector(registry=gauges.registry)
    encode, media_type = choose_encoder(request.headers.get("accept", ""))
    return Response(encode(gauges.registry), media_type=media_type)


def _add_fleet(gauges: _Gauges, aggregator: Aggregator) -> None:
    fleet, totals = history.overview(aggregator, samples=0), activity.totals(aggregator.store)
    gauges.set("ok", fleet.ok)
    gauges.set("last_verify_timestamp_seconds", fleet.checked_at)
    gauges.set("sessions", totals.sessions)
    gauges.set("steps", totals.steps)
    gauges.set("notes_waiting", fleet.aggregator.backlog.count)
    _add_night(gauges, night.last(aggregator))
    _add_probes(gauges, fleet.aggregator)
    for host in fleet.hosts:
        _add_host(gauges, host)
        _add_probes(gauges, host)


def _add_night(gauges: _Gauges, last: night.Night) -> None:
    gauges.set("nightly_ok", not last.run.problem)
    gauges.set("nightly_last_run_timestamp_seconds", last.run.last_run_at)
    gauges.set("nightly_pending_sessions", last.run.pending)
    gauges.set("last_backup_timestamp_seconds", last.last_backup_at)
    for score in last.scores[-1:]:
        gauges.set("benchmark_passed", score.passed)
        gauges.set("benchmark_probes", score.total)


def _add_host(gauges: _Gauges, host: HostStatus) -> None:
    gauges.set("host_ok", host.state.is_well, host=host.name)
    for state in HostState:
        gauges.set("host_state", state is host.state, host=host.name, state=state)
    gauges.set("host_sessions", host.sessions, host=host.name)
    gauges.set("host_backlog_batches", host.backlog.count, host=host.name)
    gauges.set("host_backlog_bytes", host.backlog.size, host=host.name)
    gauges.set("host_last_contact_timestamp_seconds", host.last_contact, host=host.name)
    gauges.set("host_last_session_timestamp_seconds", host.last_session, host=host.name)


def _add_probes(gauges: _Gauges, host: HostStatus) -> None:
    for probe in host.probes:
        if probe.state != SKIPPED:
            labels = {
                "host": host.name,
                "probe": probe.name,
                "optional": f"{probe.optional}".lower(),
            }
            gauges.set("probe_ok", probe.state not in (FAIL, DOWN), **labels)
