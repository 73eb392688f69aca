"""One module for each kind of generated note.

`key` is what follows the kind in a subject. Both functions only read the store, so a note can
always be generated again.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Protocol

from fleetmem.aggregator.vault.generated import Note
from fleetmem.aggregator.vault.kinds import history, host, month, project, session

if TYPE_CHECKING:
    from fleetmem.aggregator.service import Aggregator


class Kind(Protocol):
    def first_path(self, aggregator: Aggregator, key: str) -> str | None:
        """Where its first note belongs. None if it should have no notes."""

    def render(self, aggregator: Aggregator, key: str) -> Iterator[Note]:
        """Its notes, part by part. Only called if `first_path` gave one."""


KINDS: dict[str, Kind] = {
    "session": session,
    "month": month,
    "history": history,
    "host": host,
    "project": project,
}
