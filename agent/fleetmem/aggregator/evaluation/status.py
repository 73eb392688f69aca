"""What the scorecard says, for `verify` and the status page."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fleetmem.core.errors import FleetmemError
from fleetmem.core.evaluation import probes, scorecard
from fleetmem.core.notes.reading import readable

if TYPE_CHECKING:
    from fleetmem.aggregator.service import Aggregator


def read(aggregator: Aggregator, path: str) -> str | None:
    """As a replica reads it, whichever encoding it was saved in."""
    data = aggregator.vault.read_bytes(path)
    return None if data is None else readable(data)


def rows(aggregator: Aggregator) -> list[scorecard.Row]:
    """Oldest first."""
    try:
        return scorecard.rows(read(aggregator, scorecard.PATH))
    except (FleetmemError, OSError):
        return []


def problem(aggregator: Aggregator) -> FleetmemError | None:
    """None unless the probe file is broken, or probes failed at the last save."""
    try:
        probes.parse(read(aggregator, probes.PATH))
    except FleetmemError as error:
        return error
    except OSError as error:
        return FleetmemError(str(error), f"Make {probes.PATH} readable.")
    saved = rows(aggregator)
    if saved and saved[-1].failing:
        return FleetmemError(
            f"Failing at the last save: {', '.join(saved[-1].failing)}.",
            "Run `fleetmem eval --save`: it says why, and clears this once they pass.",
        )
    return None
