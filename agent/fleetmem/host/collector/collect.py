"""One pass over every agent's store."""

from __future__ import annotations

import os
import sqlite3
from typing import Callable, NamedTuple, Protocol

from fleetmem.core.errors import FleetmemError
from fleetmem.host.accounts import Store, stores
from fleetmem.host.collector.policy import CapturePolicy
from fleetmem.host.collector.redacting_sink import RedactingSink, StorageFailure
from fleetmem.host.collector.state import State
from fleetmem.host.collector.survey import survey
from fleetmem.host.sources.contract import Unit

_BATCH_BYTES = 2**20
_TRY_AGAIN = ""  # a stamp that no unit has

Progress = Callable[[str, int, int], None]  # what is being done, how much is done, of how much


class Destination(Protocol):
    def add(self, records: list[bytes]) -> str:
        """Keep the records durably, and name the batch that they became."""


class Problem(NamedTuple):
    agent: str
    path: str
    what: str
    times: int


class Collector:
    def __init__(self, state: State, policy: CapturePolicy, destination: Destination) -> None:
        self._state, self._policy, self._destination = state, policy, destination
        self._records: list[bytes] = []
        self._bytes = 0

    def run(self, progress: Progress) -> list[Problem]:
        """Queue whatever is new. Returns all that is not understood, from earlier passes too."""
        changed, problems = self._find_changes()
        if changed and self._policy.exclusions.are_set:
            self._survey(changed, progress)
            if self._release_held():
                changed, problems = self._find_changes()
        try:
            for done, (store, unit) in enumerate(changed):
                progress("Reading sessions", done, len(changed))
                self._read(store, unit)
        except StorageFailure as failure:
            raise failure.__cause__ or failure from None
        self._write_batch()
        for agent, path, counts in self._state.problems():
            problems += [Problem(agent, os.fsdecode(path), what, n) for what, n in counts.items()]
        redact = self._policy.redactor.redact
        return [p._replace(path=redact(p.path), what=redact(p.what)) for p in problems]

    def _find_changes(self) -> tuple[list[tuple[Store, Unit]], list[Problem]]:
        problems = []
        changed: list[tuple[Store, Unit]] = []
        for store in stores():
            changed += [(store, unit) for unit in self._changed_units(store)]
            problems += [
                Problem(store.agent, str(f.filename), _describe(f), 1) for f in store.faults
            ]
        return changed, problems

    def _survey(self, changed: list[tuple[Store, Unit]], progress: Progress) -> None:
        for done, (store, unit) in enumerate(changed):
            progress("Checking exclusions", done, len(changed))
            cursor, _ = self._state.unit(store.agent, os.fsencode(unit.path))
            survey(store, unit, cursor, self._policy.exclusions)

    def _release_held(self) -> bool:
        """Start afresh if a session that was held in doubt may now go: its events were skipped."""
        exclusions = self._policy.exclusions
        if any(exclusions.is_placed(n) and not exclusions.excludes(n) for n in self._state.held()):
            self._state.read_everything_again()
            return True
        return False

    def _changed_units(self, store: Store) -> list[Unit]:
        stamps = self._state.stamps(store.agent)
        changed = [
            unit for unit in store.find() if stamps.pop(os.fsencode(unit.path), None) != unit.stamp
        ]
        for gone in () if store.faults else stamps:
            self._state.drop_unit(store.agent, gone)
        return changed

    def _read(self, store: Store, unit: Unit) -> None:
        path, stamp = os.fsencode(unit.path), unit.stamp
        cursor, problems = self._state.unit(store.agent, path)
        recorder = RedactingSink(store.agent, self._state, self._policy, self._deliver, problems)
        if not cursor:
            recorder.from_start()
        try:
            try:
                cursor = store.read(unit, cursor, recorder)
            finally:
                recorder.clean()
        except StorageFailure:
            raise
        except Exception as error:  # even a bug in a source costs only this unit
            recorder.problem(_describe(error))
            cursor, stamp = {}, _TRY_AGAIN
        recorder.flush()
        self._state.save_unit(store.agent, path, stamp, cursor, recorder.problems)

    def _deliver(self, records: list[bytes]) -> None:
        self._records += records
        self._bytes += sum(map(len, records))
        if self._bytes >= _BATCH_BYTES:
            self._write_batch()

    def _write_batch(self) -> None:
        # The state last: it may never claim more than the origins and the outbox were given.
        self._policy.exclusions.save()
        self._state.mark_held(self._policy.exclusions.held_in_doubt)
        if self._records:
            self._state.mark_queued(self._destination.add(self._records))
        self._state.commit()
        self._records, self._bytes = [], 0


def _describe(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"cannot be read: {error.strerror}"
    if isinstance(error, (sqlite3.Error, FleetmemError)):
        return f"cannot be read: {error}"
    # The message of an unexpected error could quote the conversation.
    return f"cannot be read: {type(error).__name__} in the reader"
