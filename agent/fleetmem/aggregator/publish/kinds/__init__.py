"""One module for each kind of generated note.

`key` is what follows the kind in a subject. Both functions only read the store, so a note can
always be generated again.

To add a kind, list it in `KINDS` and in `publisher.queue_everything`, name its subjects in
`vault.subjects`, and call `publish_queue.add` wherever its data changes. A new property goes in
`vault.generated.PROPERTIES`.
"""

from collections.abc import Iterator
from typing import Protocol

from fleetmem.aggregator.publish.kinds import (
    day,
    history,
    host,
    logbook,
    month,
    native,
    project,
    session,
)
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.vault.generated import Note


class Kind(Protocol):
    def first_path(self, aggregator: Aggregator, key: str) -> str | None:
        """Where its first note belongs. None if it should have no notes."""

    def render(self, aggregator: Aggregator, key: str) -> Iterator[Note]:
        """Its notes, part by part. Only called if `first_path` gave one."""


KINDS: dict[str, Kind] = {
    "session": session,
    "native": native,
    "month": month,
    "history": history,
    "host": host,
    "project": project,
    "logbook": logbook,
    "day": day,
}
