"""What `fleetmem page` asks of the running aggregator."""

from __future__ import annotations

from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.web import access


def link(aggregator: Aggregator) -> str:
    return access.sign_in_link(aggregator)
