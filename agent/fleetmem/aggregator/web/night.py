"""The last nightly run, the benchmark and what waits for a person, for the overview and the API."""

from typing import Any, NamedTuple

from fleetmem.aggregator.backup import bundle
from fleetmem.aggregator.dream import status as dream_status
from fleetmem.aggregator.evaluation import status as evaluation_status
from fleetmem.aggregator.service import Aggregator
from fleetmem.core.evaluation.scorecard import Row

_SCORES = 30
RECORD_KEYS = ("nightly", "last_backup_at", "benchmark", "held")


class Held(NamedTuple):
    review: int
    recover: int
    lost: int  # of those in `recover`, as if by accident


class Night(NamedTuple):
    run: dream_status.Status
    cycle: dict[str, Any] | None  # the last to begin, which may not have ended
    last_backup_at: str | None
    benchmark: evaluation_status.Standing
    held: Held

    @property
    def scores(self) -> list[Row]:
        """Oldest first."""
        return self.benchmark.rows[-_SCORES:]

    def to_record(self) -> dict[str, Any]:
        scores = [row._asdict() for row in self.scores]
        values = (self.run._asdict(), self.last_backup_at, scores, self.held._asdict())
        return dict(zip(RECORD_KEYS, values, strict=True))


def last(aggregator: Aggregator) -> Night:
    store, run = aggregator.store, dream_status.current(aggregator)
    departed = store.rows("SELECT count(*), count(nullif(is_loss, 0)) FROM departed")[0]
    return Night(
        run,
        next(iter(dream_status.cycles(store, 1)), None),
        bundle.last_made_at(),
        evaluation_status.current(store, aggregator.vault),
        Held(run.held, *departed),
    )
