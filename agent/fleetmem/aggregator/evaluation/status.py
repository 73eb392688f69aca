"""What the scorecard says, for `verify` and the status page."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fleetmem.core.errors import FleetmemError
from fleetmem.core.evaluation import probes, scorecard

if TYPE_CHECKING:
    from fleetmem.aggregator.service import Aggregator


def rows(aggregator: Aggregator) -> list[scorecard.Row]:
    """Oldest first."""
    try:
        return scorecard.rows(aggregator.vault.read(scorecard.PATH))
    except (FleetmemError, OSError):
        return []


def problem(aggregator: Aggregator) -> str:
    """Empty unless the probe file is broken, or probes failed at the last save."""
    try:
        probes.parse(aggregator.vault.read(probes.PATH))
    except (FleetmemError, OSError) as error:
        return str(error)
    saved = rows(aggregator)
    if saved and saved[-1].failing:
        return (
            f"Failing at the last save: {', '.join(saved[-1].failing)}. Run `fleetmem eval --save`."
        )
    return ""
