"""Whether alerts and the heartbeat get out. Nothing else could tell you that they do not."""

from typing import NamedTuple

from fleetmem.aggregator.service import Aggregator
from fleetmem.core.probe_result import Result, ok, warn

NAME = "alerts"


class Found(NamedTuple):
    urls: int
    has_heartbeat: bool
    alert_fault: str
    heartbeat_fault: str


def observe(aggregator: Aggregator, thorough: bool) -> Found:
    chosen, health = aggregator.settings.alerts, aggregator.health.saved
    has_heartbeat = chosen.heartbeat_url is not None
    return Found(len(chosen.urls), has_heartbeat, health.alert_fault, health.heartbeat_fault)


def judge(observed: Found, now: float) -> Result:
    faults = [
        observed.alert_fault * bool(observed.urls),
        observed.heartbeat_fault * observed.has_heartbeat,
    ]
    if any(faults):
        remedy = "Mend the receiver, or correct the [alerts] settings and restart the aggregator."
        remedy += " Then run `fleetmem verify --test-alert`." * bool(faults[0])
        remedy += " The heartbeat is tried again after the next good night." * bool(faults[1])
        return warn(NAME, " ".join(faults).strip(), "They are delivered.", remedy)
    if not observed.urls and not observed.has_heartbeat:
        return ok(NAME, "None are set up: see alerts.urls in the settings.")
    heartbeat = ", and a good night pings the heartbeat" * observed.has_heartbeat
    return ok(NAME, f"They go to {observed.urls} address(es){heartbeat}.")
