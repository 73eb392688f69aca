"""Applies each change to the vault exactly once."""

import json
import os
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from fleetmem.aggregator.archive.model import identity_of
from fleetmem.aggregator.history import departures
from fleetmem.aggregator.hosts.registry import Host
from fleetmem.aggregator.locks import lazy
from fleetmem.aggregator.memory import (
    focuses,
    forwarding,
    item_records,
    losses,
    old_versions,
    permissions,
)
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.sessions.delete import is_forgotten_project
from fleetmem.aggregator.store import Store, ledger
from fleetmem.aggregator.vault import subjects
from fleetmem.core.errors import FleetmemError
from fleetmem.core.memory import edits, note_paths, private, validate
from fleetmem.core.memory.change import Change, Receipt
from fleetmem.core.memory.erased import words_digest
from fleetmem.core.memory.native import is_in_folder
from fleetmem.core.memory.versions import line_counts, version_of
from fleetmem.core.redaction import Redactor
from fleetmem.core.vault_paths import is_inside

# Told of each write once it is on disk: the note's path, and its text before and after.
Observer = Callable[[str, str | None, str], None]

OWN_NAME = "aggregator"
_ITEM_KINDS = ("fact", "lesson", "reword")
_PROJECT_KINDS = ("objective", "add_task", "update_task", "journal")


@dataclass
class Writer:
    """Writes for one host, or with no host for the aggregator itself."""

    aggregator: Aggregator
    host: Host | None = None
    name: str = ""  # what notes show as the host, if not the host's own
    evidence: Sequence[str] = ()  # identities of sessions, where it is not the author's own
    is_nightly: bool = False  # its items are learned, and those that it removes may come back
    observe: Observer | None = None
    touched: list[str] = field(default_factory=list)  # the note of each change, once it is known
    waiting: set[str] = field(default_factory=set)  # notes for which an earlier change is queued

    def apply(self, change: Change) -> Receipt:
        """Raises Refused. After any other error, the change may be sent again."""
        with self.aggregator.store.lock:
            row = self.aggregator.store.row("SELECT * FROM changes WHERE id = ?", change.id)
            earlier = row and Receipt.from_record(json.loads(row["receipt"]))
            if earlier and row and row["intent"] is None:
                return earlier
            self.aggregator.vault.require()
            permissions.require_writer(self.host)
            change = validate.validated(change, self._redactor)
            change = forwarding.redirected(self.aggregator, change)
            if row and earlier and earlier.path:
                text = private.mask(self.aggregator.vault.read(earlier.path) or "")
                if _has_landed(json.loads(row["intent"]), text):
                    return self._finish(change, earlier)
            if change.kind == "forget" and not self.is_nightly:
                return self._finish(change, self._forget(change, was_begun=bool(row)))
            return self._finish(change, self._dropped(change) or self._write(change))

    @lazy
    def _redactor(self) -> Redactor:
        return self.aggregator.redactor()

    @property
    def _shown_name(self) -> str:
        return self.name or (self.host.name if self.host else OWN_NAME)

    def _write(self, change: Change) -> Receipt:
        aggregator, path = self.aggregator, self._place(change)
        sessions = self._sessions(change)
        note = aggregator.notes.path_of(subjects.session(sessions[0])) if sessions else None
        origin = edits.Origin(self._shown_name, note)
        receipt, after = Receipt("known", path), ""
        before: str | None = None

        def edit(text: str | None) -> str:
            nonlocal receipt, before, after
            for fact in edits.consequences(change, text):
                self.apply(fact)
                mark_done(aggregator.store, change.author.project, change.fields["task"])
            edited = edits.apply(change, path, text, origin)
            state = "known" if edited.text == text else "stored"
            receipt = Receipt(
                state, path, edited.id, version_of(edited.text), amended=edited.amended
            )
            if state == "stored":
                if change.kind in _ITEM_KINDS and edited.id:
                    self._allow_again(edited.id, change.fields["text"])
                if text is not None and change.kind in ("write", "reword"):
                    old_versions.keep(aggregator.store, path, text)
                self._record(change, receipt, json.dumps(_intent(text or "", edited.text)))
            before, after = text, edited.text
            return after

        if item_records.edit_note(aggregator, path, edit, self._cause_of(change)) and self.observe:
            self.observe(path, before, after)
        return receipt

    def _place(self, change: Change) -> str:
        aggregator, project = self.aggregator, change.author.project
        notes = permissions.VaultNotes(aggregator)
        self._require_turn(change, None)
        path = note_paths.path_of(change, notes)
        self._require_turn(change, path)
        if project and is_inside(path, aggregator.vault.layout.projects):
            notes.project_folder(project)  # a report may be the first thing written for it
        permissions.require_writable(aggregator, self.host, change, path)
        return path

    def _forget(self, change: Change, was_begun: bool) -> Receipt:
        """The ledger gets the item, and the screen then takes it out of its note."""
        aggregator, item_id = self.aggregator, change.fields["item"]
        self._require_turn(change, None)
        departed = aggregator.departures.all("item = ? OR kind = ?", item_id, departures.TEXT)
        earlier = aggregator.departures.items_of(departed, prose_too=True)
        going = [item for item in earlier if item.id == item_id]
        if path := permissions.VaultNotes(aggregator).note_of_item(item_id):
            self._require_turn(change, path)
            permissions.require_writable(aggregator, self.host, change, path)
            text = private.mask(aggregator.vault.read(path) or "")
            present = item_records.items_in(aggregator.store, path, text)
            going += (item for item in present if item.id == item_id)
        elif going:
            permissions.require_writable(aggregator, self.host, change, going[0].path)
        elif was_begun or aggregator.screen().erased.has_item_id(item_id):
            return Receipt("known", id=item_id)
        else:
            raise note_paths.no_such_item(item_id)
        if not change.from_cli:
            permissions.require_unguarded(aggregator, going)
        self._record(change, Receipt("known", id=item_id), intent="{}")
        for erase in aggregator.item_erasers:
            erase(going, change.seconds)
        if path:
            item_records.screen_and_record(aggregator, path)
        path = path or going[0].path
        # Receipts are kept, and a native note may be named after what was forgotten.
        return Receipt("stored", os.path.dirname(path) if is_in_folder(path) else path, item_id)

    def _require_turn(self, change: Change, path: str | None) -> None:
        """A change to an item may be about one that a queued change adds, to any note."""
        self.touched += [path] if path else []
        if path in self.waiting or (self.waiting and "item" in change.fields):
            raise FleetmemError("An earlier change is still queued.", "This one follows it.")

    def _cause_of(self, change: Change) -> str | None:
        if self.is_nightly:
            return losses.BY_DREAM
        return losses.BY_AGENT if change.kind in ("write", "append", "reword") else None

    def _allow_again(self, item_id: str, text: str) -> None:
        """Someone stores on purpose what was once forgotten."""
        for digest in (ledger.digest_of(item_id), words_digest(text)):
            self.aggregator.ledger.lift(ledger.FORGOTTEN, digest)

    def _finish(self, change: Change, receipt: Receipt) -> Receipt:
        if "guard" in change.fields and not change.from_cli and receipt.id:
            self._propose_guard(change, receipt.id)
        with self.aggregator.store.transaction():
            self._record(change, receipt, intent=None)
            if change.kind in _ITEM_KINDS and receipt.id:
                self._record_item(change, receipt)
            if change.kind == "log":
                self.aggregator.logbook.link_days([change.day])
                self.aggregator.publish_queue.add(subjects.day(change.day))
            if receipt.path and (focus := change.fields.get("focus")):
                project = change.author.project
                focuses.record(
                    self.aggregator.store, receipt.path, self._shown_name, project, focus
                )
        return receipt

    def _propose_guard(self, change: Change, item_id: str) -> None:
        same = (item for item in item_records.guarded_items(self.aggregator) if item.id == item_id)
        if not any(change.fields["guard"] in item.guards.splitlines() for item in same):
            session = next(iter(self._sessions(change)), "")
            for hold in self.aggregator.guard_reviewers:
                hold(change, item_id, self._shown_name, session)

    def _record(self, change: Change, receipt: Receipt, intent: str | None) -> None:
        query = "REPLACE INTO changes VALUES (?, ?, ?, ?)"
        self.aggregator.store.execute(
            query, change.id, json.dumps(receipt._asdict()), intent, time.time()
        )

    def _record_item(self, change: Change, receipt: Receipt) -> None:
        store, is_new = self.aggregator.store, receipt.state == "stored" and not receipt.amended
        item = (receipt.id, words_digest(change.fields["text"]))
        if is_new:
            store.execute("REPLACE INTO written_items VALUES (?, ?, ?)", *item, self.is_nightly)
        elif not self.is_nightly:
            store.execute("UPDATE written_items SET learned = 0 WHERE id = ? AND mark = ?", *item)
        for number, session in enumerate(self._sessions(change)):
            has_note = self.aggregator.notes.path_of(subjects.session(session))
            store.execute(
                "INSERT OR IGNORE INTO item_sources VALUES (?, ?, ?)",
                *(receipt.id, session, is_new and number == 0 and not has_note),
            )

    def _sessions(self, change: Change) -> Sequence[str]:
        agent, session, _ = change.author
        if self.evidence or not (self.host and agent and session):
            return self.evidence
        stored = self.aggregator.store.value(
            "SELECT identity FROM copies WHERE host = ? AND agent = ? AND session_id = ?",
            *(self.host.id, agent, session),
        )
        return [stored or identity_of(agent, session, self.host.origin)]

    def _dropped(self, change: Change) -> Receipt | None:
        """A receipt, if the change would bring back something that was forgotten."""
        aggregator, scope = self.aggregator, change.fields.get("scope")
        is_report = is_inside(change.fields.get("path", ""), aggregator.vault.layout.projects)
        is_for_project = change.kind in _PROJECT_KINDS or scope == "project" or is_report
        if is_for_project and is_forgotten_project(aggregator.ledger, change.author.project):
            remedy = f"To store it again, run `fleetmem forget {change.author.project} --allow`."
            return Receipt("dropped", cause="This project was forgotten.", remedy=remedy)
        digests = map(ledger.digest_of, self._sessions(change))
        if scope == "session" and any(aggregator.ledger.holds(ledger.SESSION, m) for m in digests):
            return Receipt("dropped", cause="This session was forgotten.")
        if change.kind in ("fact", "lesson"):
            query = "SELECT at FROM forgotten_items WHERE mark = ?"
            forgotten_at = aggregator.store.value(query, words_digest(change.fields["text"]))
            if forgotten_at and change.seconds < forgotten_at:
                return Receipt("dropped", cause="It was forgotten after this change was made.")
        return None


def mark_done(store: Store, project: str | None, task_id: str) -> None:
    """Its closing has its fact, so its ticked box must not give another."""
    store.execute("REPLACE INTO seen_tasks VALUES (?, ?, 1, 1)", project, task_id)


def _intent(before: str, after: str) -> dict[str, Any]:
    """Digests that tell, after a crash, whether the write had reached the note."""
    old, new = line_counts(before), line_counts(after)
    differing = {line for line, _ in old.items() ^ new.items()}
    return {
        "before": version_of(before),
        "after": version_of(after),
        "at_least": {version_of(line): new[line] for line in differing if new[line] > old[line]},
        "at_most": {version_of(line): new[line] for line in differing if new[line] < old[line]},
    }


def _has_landed(intent: dict[str, Any], text: str) -> bool:
    """Someone may have edited the note since, so the lines that were to change are counted."""
    if version_of(text) in (intent["before"], intent["after"]):
        return bool(version_of(text) == intent["after"])
    now = Counter({version_of(line): count for line, count in line_counts(text).items()})
    has_added = all(now[line] >= count for line, count in intent["at_least"].items())
    return has_added and all(now[line] <= count for line, count in intent["at_most"].items())
