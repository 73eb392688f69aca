"""Whether alerts and the heartbeat get out. Nothing else could tell you that they do not."""

from __future__ import annotations

from typing import NamedTuple

from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.verify import watch
from fleetmem.host.checks.result import Result, ok, warn

NAME = "alerts"


class Found(NamedTuple):
    urls: int
    has_heartbeat: bool
    alert_fault: str
    heartbeat_fault: str


def observe(aggregator: Aggregator, thorough: bool) -> Found:
    chosen, known = aggregator.settings.alerts, watch.of(aggregator).lasting
    has_heartbeat = chosen.heartbeat_url is not None
    return Found(len(chosen.urls), has_heartbeat, known.alert_fault, known.heartbeat_fault)


def judge(seen: Found, now: float) -> Result:
    faults = [seen.alert_fault * bool(seen.urls), seen.heartbeat_fault * seen.has_heartbeat]
    if any(faults):
        remedy = "Correct the [alerts] settings, and try `fleetmem verify --test-alert`."
        return warn(NAME, " ".join(faults).strip(), "They are delivered.", remedy)
    if not seen.urls and not seen.has_heartbeat:
        return ok(NAME, "None are set up: see alerts.urls in the settings.")
    heartbeat = ", and a good night pings the heartbeat" * seen.has_heartbeat
    return ok(NAME, f"They go to {seen.urls} address(es){heartbeat}.")
