"""What the aggregator says of a query's meaning: places in the notes, and none of their text."""

from __future__ import annotations

from typing import Any, NamedTuple

from fleetmem.core.errors import FleetmemError

FLOOR = 0.15  # less near than this is not reported
# How long to wait for it: where words will do, and where it was asked for.
SHORT_SECONDS, PATIENT_SECONDS = 3.0, 30.0


class Near(NamedTuple):
    path: str
    nearness: float  # 0 for unrelated texts, 1 for the same
    start: int  # in the text that the index keeps of a session's note
    item: str | None  # its id, in a memory note


class Found(NamedTuple):
    near: list[Near]  # of each kind, the nearest first
    waiting: int  # notes that are not embedded yet

    @property
    def notices(self) -> list[str]:
        unready = f"{self.waiting:,} note(s) are not embedded yet, so only their words find them."
        return [unready] if self.waiting else []


def read(reply: dict[str, Any]) -> Found:
    """From its JSON. A later version may add fields."""
    return Found([Near(*row[: len(Near._fields)]) for row in reply["near"]], reply["waiting"])


def went_by_words(why: FleetmemError) -> str:
    return f"This search went by words alone, not by meaning. {why.cause}"
