"""Tells of an aggregator that cannot start, and so runs no probe."""

from __future__ import annotations

from fleetmem.aggregator import service, settings
from fleetmem.aggregator.verify import alerts, watch
from fleetmem.aggregator.verify.model import AGGREGATOR_ID
from fleetmem.core.errors import FleetmemError

_NAME = "start"


def announce(failure: FleetmemError) -> None:
    """Once, however often it is started again. The first good run of the probes clears it."""
    try:
        urls = settings.load().alerts.urls
    except FleetmemError:
        return
    known = watch.Watch(watch.load())
    announced = known.lasting.announced.setdefault(AGGREGATOR_ID, [])
    if not urls or _NAME in announced or isinstance(failure, service.Busy):
        return
    message = alerts.failure_of("aggregator", _NAME, failure.cause, failure.remedy)
    if len(alerts.send(urls, [message])) < len(urls):
        announced.append(_NAME)
        known.save()
