"""A change: one write to memory, with an id, as it is queued, sent and applied."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from fleetmem.core import times
from fleetmem.core.errors import FleetmemError

_YEAR_9999 = 253_370_764_800
PERSON = "user"  # who a change is by when no agent is named


class Refused(FleetmemError):
    """This change cannot be applied, and sending it again would not help."""


class Conflict(Refused):
    """The note is no longer the version that was read."""


class Author(NamedTuple):
    """The host is not here: it is whoever's key brings the change."""

    agent: str | None = None
    session: str | None = None
    project: str | None = None  # its id


class Change(NamedTuple):
    id: str
    kind: str  # `validate.FIELDS` lists the kinds and their fields
    seconds: float  # when it was made, as a Unix time
    day: str  # the author's own date, which is what notes show
    author: Author
    fields: dict[str, Any]
    from_cli: bool = False  # only such a change may add or remove a guard

    @property
    def at(self) -> str:
        return times.from_seconds(self.seconds)

    @property
    def by(self) -> str:
        return self.author.agent or PERSON

    def to_record(self) -> dict[str, Any]:
        return {**self._asdict(), "author": self.author._asdict()}


class Receipt(NamedTuple):
    """What became of a change.

    `state` is `stored`; `known` (the note already said so); `queued` (not in the vault yet, and
    `cause` says why); `dropped` (it was forgotten meanwhile); `refused`; or `conflict`, which is
    a refusal too.
    """

    state: str
    path: str | None = None
    id: str | None = None  # of the item or task
    version: str | None = None  # of the note afterwards
    cause: str = ""
    remedy: str = ""
    unreached: Sequence[str] = ()  # after a `forget`: where copies may remain
    amended: bool = False  # the item was there already, and got a machine, guard or check

    @property
    def is_refusal(self) -> bool:
        return self.state in ("refused", "conflict")

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Receipt:
        fields = {name: record[name] for name in cls._fields if name in record}
        return cls(**{**fields, "unreached": tuple(record.get("unreached", ()))})

    @classmethod
    def of_refusal(cls, error: FleetmemError) -> Receipt:
        state = "conflict" if isinstance(error, Conflict) else "refused"
        return cls(state, cause=error.cause, remedy=error.remedy)

    def raise_refusal(self) -> None:
        if self.is_refusal:
            raise (Conflict if self.state == "conflict" else Refused)(self.cause, self.remedy)


def new(kind: str, author: Author, **fields: object) -> Change:
    """Fields given as None are left out."""
    given = {name: value for name, value in fields.items() if value is not None}
    return Change(os.urandom(16).hex(), kind, time.time(), time.strftime("%Y-%m-%d"), author, given)


def from_record(record: Any) -> Change:
    """Only the shape is looked at here; `validate.validated` judges the content."""
    try:
        author = Author(*(record["author"].get(name) for name in Author._fields))
        given = {**record, "author": author, "from_cli": record.get("from_cli") is True}
        found = Change._make(given[name] for name in Change._fields)
        has_labels = all(isinstance(label, str) for label in (found.id, found.kind, found.day))
        if has_labels and isinstance(found.fields, dict):
            return found._replace(seconds=min(max(0, found.seconds), _YEAR_9999))
    except (KeyError, TypeError, AttributeError):
        pass
    raise Refused("A change is damaged: parts of it are missing.", "Make the change again.")
