"""The `verify` command."""

from __future__ import annotations

from typing import Any

from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.verify import alerts, run
from fleetmem.core.errors import FleetmemError


def verify(aggregator: Aggregator) -> dict[str, Any]:
    done = run.verify(aggregator)
    states = [
        {"host": finding.name, "state": finding.state} for finding in done.findings if finding.host
    ]
    return {"ok": done.ok, "probes": done.probes, "hosts": states}


def try_alerts(aggregator: Aggregator) -> int:
    """Returns how many addresses took the alert."""
    remedy = "Set alerts.urls to Apprise URLs that work; then roll out, or restart the aggregator."
    if not aggregator.settings.alerts.urls:
        raise FleetmemError("No address for alerts is set.", remedy)
    if faults := alerts.try_out(aggregator):
        raise FleetmemError(" ".join(faults), remedy)
    return len(aggregator.settings.alerts.urls)
