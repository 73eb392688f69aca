"""Clears what the drawer leaves behind if the aggregator is killed in mid-request."""

from __future__ import annotations

from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.web import share
from fleetmem.core.home import aggregator_path
from fleetmem.core.index import discard


def attach(aggregator: Aggregator) -> None:
    discard(aggregator_path(share.SCRATCH_INDEX))
