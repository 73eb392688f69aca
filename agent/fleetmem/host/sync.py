"""One sync: collect, push, wait for the vault, pull."""

from __future__ import annotations

import sqlite3
import time
from contextlib import closing
from typing import Any

from fleetmem.core import files, sqlite
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import host_path
from fleetmem.core.index import IndexDamaged
from fleetmem.core.session import READERS_VERSION
from fleetmem.host import enrolment, report, settings, ssh_config
from fleetmem.host.collector.collect import Collector, Problem, Progress
from fleetmem.host.collector.moves import ask_for_moves
from fleetmem.host.collector.outbox import Outbox
from fleetmem.host.collector.policy import CapturePolicy, blocked_secrets, set_blocked_secrets
from fleetmem.host.collector.state import State
from fleetmem.host.connection import Connection, connect
from fleetmem.host.memory import ledger_copy, rescue
from fleetmem.host.memory.erase import erase_secrets
from fleetmem.host.memory.push import push
from fleetmem.host.memory.refresh import keep_lab_status, refresh
from fleetmem.host.native import push as native
from fleetmem.host.recall import recall_log
from fleetmem.host.replica.pull import index_path

# A new epoch or a damaged batch means reading everything again, and so another round.
_MAX_ROUNDS = 3


class Outcome:
    """What a sync did. It is filled in as the sync goes, so it is worth showing after a failure."""

    def __init__(self) -> None:
        self.sessions: set[tuple[str, str]] = set()
        self.forgotten: set[tuple[str, str]] = set()
        self.refused: set[tuple[str, str]] = set()
        self.moved = 0  # sessions that were filed under a missing folder
        self.notes_pulled = 0
        self.problems: list[Problem] = []
        self.warnings: list[str] = []


def sync_lock() -> files.Lock:
    return files.Lock(host_path("sync.lock"))


def sync(outcome: Outcome, progress: Progress, coalesce: bool = False) -> None:
    """Wait for a running sync to end, then run one.

    With `coalesce`, return at once if another such request is already waiting: its run starts
    after this call, so it will see whatever prompted this one.
    """
    aggregator = enrolment.load()
    place_in_queue, lock = files.Lock(host_path("sync-queue.lock")), sync_lock()
    try:
        if coalesce and not place_in_queue.acquire(wait=False):
            return
        lock.acquire()
    except OSError as error:
        report.record_failure(error, [])
        raise
    finally:
        place_in_queue.release()
    try:
        sync_under_lock(aggregator, outcome, progress)
    finally:
        lock.release()


def sync_under_lock(aggregator: enrolment.Enrolment, outcome: Outcome, progress: Progress) -> None:
    try:
        _sync_with_repair(aggregator, outcome, progress)
    except (FleetmemError, OSError, sqlite3.Error) as error:
        report.record_failure(error, outcome.problems)
        raise


def apply_settings() -> None:
    """Filter the outbox now, rather than at the next sync."""
    with sync_lock():
        if Outbox(CapturePolicy(settings.load(), remember=True)).apply_policy():
            # What was taken out must be read again, even if the setting is put back at once.
            with closing(State(host_path("collector.db"))) as state:
                state.read_everything_again()
                state.commit()


def _sync_with_repair(
    aggregator: enrolment.Enrolment, outcome: Outcome, progress: Progress
) -> None:
    try:
        _Sync(aggregator, outcome, progress).run()
    except (sqlite3.DatabaseError, IndexDamaged) as error:
        if isinstance(error, sqlite3.DatabaseError) and not sqlite.is_damage(error):
            raise
        outcome.warnings.append(f"This host's own records were damaged ({error}) and are rebuilt.")
        for path in (host_path("collector.db"), host_path("replica.db"), index_path()):
            sqlite.discard(path)
        _Sync(aggregator, outcome, progress).run()


class _Sync:
    def __init__(
        self, aggregator: enrolment.Enrolment, outcome: Outcome, progress: Progress
    ) -> None:
        self._aggregator, self._outcome, self._progress = aggregator, outcome, progress

    def run(self) -> None:
        with closing(State(host_path("collector.db"))) as state:
            for _ in range(_MAX_ROUNDS):
                if self._round(state):
                    return
        raise FleetmemError("The aggregator keeps changing during this sync.", "Sync again.")

    def _round(self, state: State) -> bool:
        """False if everything has to be read again first."""
        began = time.time()
        chosen = settings.load()
        policy = CapturePolicy(chosen, remember=True)
        outbox = Outbox(policy)
        if state.get("policy") != policy.digest or not state.queued() <= set(outbox.waiting()):
            outbox.apply_policy()
            state.read_everything_again()
            state.set("policy", policy.digest)
        disk_fault = self._collect(state, policy, outbox)
        with connect(self._aggregator) as connection:
            ledger_copy.exchange(connection)
            if not self._agrees(connection.welcome, state):
                return False
            if not self._push(connection, state, outbox):
                return False
            self._outcome.warnings += policy.exclusions.warnings(self._outcome.sessions)
            if disk_fault:
                raise disk_fault
            self._outcome.moved += ask_for_moves(connection, state, policy)
            self._outcome.problems += native.push(connection, chosen, policy)
            unwritten = self._publish(connection) + self._push_changes(connection)
            self._pull(connection)
            if unwritten:
                raise FleetmemError(f"The aggregator could not write a note. {unwritten[0]}")
            said = report.record_success(connection.welcome, self._outcome.problems, began)
            said |= report.of_facts(self._checks(connection))
            keep_lab_status(connection.ask("report", report=said)[0].get("lab"))
        return True

    def _checks(self, connection: Connection) -> object:
        """Of the facts about this machine. Memory that has just changed may have new ones."""
        has_checks = connection.welcome.get("has_checks")  # None from an older aggregator
        if has_checks or (has_checks is not None and self._outcome.notes_pulled):
            return connection.ask("checks")[0]["checks"]
        return None

    def _collect(self, state: State, policy: CapturePolicy, outbox: Outbox) -> Exception | None:
        """A fault is returned, not raised: on a full disk, pushing is what makes room."""
        try:
            self._outcome.problems = Collector(state, policy, outbox).run(self._progress)
        except (OSError, sqlite3.OperationalError) as fault:
            state.db.rollback()
            return fault
        return None

    def _agrees(self, welcome: dict[str, Any], state: State) -> bool:
        """Whether the aggregator holds all that it acknowledged, and blocks no new secrets."""
        agrees = True
        # One that a new aggregator does not know of stays blocked here.
        known = blocked_secrets()
        blocked = sorted({*welcome["blocked"], *known})
        if blocked != known:
            erase_secrets(blocked)
            set_blocked_secrets(blocked)
            agrees = False
        # A store put back by hand keeps its epoch, but has received fewer batches than we sent.
        went_back = welcome["received"] < (state.get("received") or 0)
        if state.get("epoch") not in (None, welcome["epoch"]) or went_back:
            self._outcome.warnings.append(
                "The aggregator's store is new or restored; sending again."
            )
            state.read_everything_again()
            agrees = False
        # An aggregator that was upgraded after this host had dropped the fields it did not know.
        understood = min(welcome.get("readers", 1), READERS_VERSION)
        if (state.get("understood") or understood) < understood:
            state.read_everything_again()
            agrees = False
        state.set("understood", understood)
        state.set("epoch", welcome["epoch"])
        state.set("received", welcome["received"])
        state.commit()
        return agrees

    def _push(self, connection: Connection, state: State, outbox: Outbox) -> bool:
        names = outbox.waiting()
        for done, name in enumerate(names):
            self._progress("Sending batches", done, len(names))
            batch = outbox.read_to_send(name)
            if not batch.is_whole:
                self._outcome.warnings.append(
                    f"The outbox's batch {name} was damaged; reading again."
                )
                state.read_everything_again()
                state.commit()
                for damaged in names[done:]:
                    outbox.rewrite(damaged)
                return False
            ack, _ = connection.ask("push", batch.records, rules=batch.label["rules"])
            if ack["refused"]:
                lines = batch.records.split(b"\n")
                refused = [lines[number] + b"\n" for number, _ in ack["refused"]]
                self._outcome.refused.update(outbox.set_aside(name, refused))
                self._outcome.warnings.append(
                    f"The aggregator refused {len(ack['refused'])} record(s) "
                    f"({ack['refused'][0][1]}). They are kept in {host_path('outbox')}."
                )
            self._outcome.sessions.update(map(tuple, ack["stored"]))
            self._outcome.forgotten.update(map(tuple, ack["forgotten"]))
            state.mark_delivered(name)
            state.set("received", ack["received"])
            state.commit()
            outbox.drop(name)
        return True

    def _publish(self, connection: Connection) -> list[str]:
        """Returns why any notes could not be written."""
        aliases = ssh_config.aliases_of(connection.welcome.get("machines") or {})
        reply, _ = connection.ask("publish", first=True, aliases=aliases)
        total = reply["left"]
        while reply["left"]:
            self._progress("Writing the vault", max(total - reply["left"], 0), total)
            reply, _ = connection.ask("publish", first=False)
        return list(reply["failed"])

    def _push_changes(self, connection: Connection) -> list[str]:
        """Returns why any are still queued."""
        if rescue.keep_and_offer(connection):
            self._outcome.warnings.append(
                "The vault is new or restored, and lacks memory that this host had. "
                "`fleetmem recover` lists it, and `fleetmem recover --lost` puts it back."
            )
        causes = []
        for entry, receipt in push(connection):
            if receipt.state == "queued":
                causes.append(f"{receipt.cause} {receipt.remedy}")
            elif receipt.is_refusal:
                self._outcome.warnings.append(
                    f"A change ({entry.change.kind}) was refused: {receipt.cause} "
                    "It is kept; see `fleetmem status`."
                )
        cursor, rows = recall_log.unsent()
        if rows:
            connection.ask("given", rows=rows)
            recall_log.mark_sent(cursor)
        return causes

    def _pull(self, connection: Connection) -> None:
        set_aside: list[str] = []
        try:
            self._outcome.notes_pulled += refresh(connection, self._progress, set_aside)
        finally:
            self._outcome.warnings += [
                f"A note in the replica was edited here. The edit is kept in {path}; "
                "make it in the vault instead."
                for path in set_aside
            ]
