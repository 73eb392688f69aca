"""Writes a verdict's plans or holds them for review, and records how to undo them."""

import json
from collections import Counter
from dataclasses import dataclass, field

from fleetmem.aggregator.dream import cues, journal, memory_view, review, undo
from fleetmem.aggregator.dream.planning import Plan, Verdict
from fleetmem.aggregator.memory.nightly_writer import NightlyWriter, StoredItem
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.settings.dream import HEURISTIC, DreamSettings
from fleetmem.core.memory.item import Item
from fleetmem.core.memory.versions import version_of
from fleetmem.core.notes import escape
from fleetmem.core.session import shorten

_MOST_LINES_SHOWN = 300
_MOST_QUIET_SESSIONS = 20  # in the journal; a first night may read thousands


@dataclass
class Tally:
    changes: int = 0
    removed: int = 0
    held: int = 0
    rejected: int = 0
    cued: int = 0
    lines: list[str] = field(default_factory=list)  # for whoever ran the command


class VerdictApplier:
    """Without a cycle's number, it is a dry run. Hold the store's lock."""

    def __init__(self, aggregator: Aggregator, settings: DreamSettings, cycle: int | None) -> None:
        self._aggregator, self._holds_all = aggregator, settings.review
        self._writing = _PlanWriter(aggregator, cycle, settings.curate) if cycle else None
        self._has_model, self._quiet_sessions = settings.chosen_engine != HEURISTIC, 0
        self._confirmed: set[str] = set()
        self.tally = Tally()

    def apply(self, identity: str, what: str, verdict: Verdict) -> None:
        """`what` says which part of the session was read, or what went wrong with it."""
        entries = [(self._outcome(plan), review.sessions_of(plan)) for plan in verdict.plans]
        for plan, (line, _) in zip(verdict.plans, entries, strict=True):
            if plan.removes or plan.confirms not in self._confirmed:  # a mistake may recur often
                self._show(line)
            self._confirmed.update(filter(None, [plan.confirms]))
        reasons = Counter(f"{proposal.kind}: {why}" for proposal, why in verdict.rejections)
        for reason, times in reasons.items():
            entries.append((f"Rejected a {reason}{f' ({times} times)' * (times > 1)}.", [identity]))
        for proposal, why in verdict.rejections:
            said = shorten(proposal.text or " ".join(proposal.items))
            self._show(f"Rejected the {proposal.kind} “{said}”: {why}.")
        self.tally.rejected += len(verdict.rejections)
        if verdict.unjudged:
            entries.append((f"The second opinion passed over {verdict.unjudged}.", [identity]))
        if self._writing:
            self._writing.set_recap(identity, verdict.recap)
        self._quiet_sessions += not entries
        if entries or self._quiet_sessions <= _MOST_QUIET_SESSIONS:
            self.record(identity, what, entries)

    def add_cues(self, item: Item, given: list[str]) -> None:
        if self._writing:
            self.tally.cued += self._writing.add_cues(item, given)

    def record(self, identity: str, what: str, entries: list[tuple[str, list[str]]]) -> None:
        if self._writing:
            redact = self._aggregator.redactor().redact
            link = journal.link(self._aggregator.archive, self._aggregator.notes, identity)
            head = f"- {link}: {escape.inline(redact(what))}"
            lines = [journal.tagged(f"  - {escape.inline(redact(t))}", of) for t, of in entries]
            journal.append(self._aggregator, [journal.tagged(head, [identity]), *lines])

    def _outcome(self, plan: Plan) -> str:
        is_change = bool(plan.text or plan.removes)
        self.tally.removed += 0 if plan.flag else len(plan.removes)
        if plan.flag or (is_change and (self._holds_all or plan.doubt)):
            number = review.hold(self._aggregator.store, plan) if self._writing else None
            if self._writing and number is None:
                return f"Passed over a {plan.kind} that was put up for review before."
            self.tally.held += 1
            return f"For review{f' ({number})' if number else ''}: {journal.described(plan)}"
        try:
            item_id = self._writing.carry_out(plan) if self._writing else None
        except Outdated as why:
            self.tally.rejected += 1
            return f"Rejected a {plan.kind}: {why}."
        self.tally.changes += is_change
        if item_id and plan.text and self._has_model:
            cues.mark_asked(self._aggregator.store, [item_id])
        return journal.described(plan, item_id)

    def _show(self, line: str) -> None:
        if len(self.tally.lines) < _MOST_LINES_SHOWN:
            self.tally.lines.append(line)


class Outdated(Exception):
    """Memory or the session has changed since the plan was made. Other refusals are faults."""


class _PlanWriter:
    """The writes of one cycle. Hold the store's lock, and no transaction."""

    def __init__(self, aggregator: Aggregator, cycle: int, curate: tuple[str, ...]) -> None:
        self._aggregator, self._cycle = aggregator, cycle
        self._writer, self._curated = (
            NightlyWriter(aggregator, self._observe),
            memory_view.curated_paths(curate),
        )
        self._last_write: tuple[str, str | None, str] = ("", None, "")

    def carry_out(self, plan: Plan) -> str | None:
        """Returns the id of the item that now says it. If it raises, nothing was removed."""
        is_about_others = plan.removes or plan.confirms
        present = (
            {stored.item.id: stored for stored in self._writer.items()} if is_about_others else {}
        )
        for item_id, text in plan.removes.items():
            stored = present.get(item_id)
            if stored is None or stored.item.text != text or not self._may_change(stored):
                raise Outdated(f"the item {item_id} has changed since")
        if plan.confirms:
            stays: str | None = self._confirm(plan, present.get(plan.confirms))
        else:
            stays = self._add(plan) if plan.text else None
        for item_id in plan.removes:
            if item_id != stays:
                self._retire(present[item_id], stays)
        self._aggregator.store.execute_many(
            "REPLACE INTO dream_marks VALUES (?, ?, ?)",
            [(digest, plan.session, stays) for digest in plan.digests],
        )
        return stays

    def set_recap(self, identity: str, recap: dict[str, str]) -> None:
        session = self._aggregator.archive.get(identity)
        for column, text in recap.items():
            if session and getattr(session, column) != text:
                self._record(
                    column, identity, [identity], getattr(session, column), version_of(text)
                )
                self._aggregator.archive.set_recap(identity, column, text)

    def add_cues(self, item: Item, given: list[str]) -> bool:
        def edit(before: str | None) -> str | None:
            after = cues.added_to(before, item, given)
            self._observe(item.path, before, after or "")
            return after

        is_added = self._writer.edit_note(item.path, edit)
        if is_added:
            self._record("cues", item.id, [], None, undo.of_adding_cues(*self._last_write, item.id))
        return is_added

    def _observe(self, path: str, before: str | None, after: str) -> None:
        self._last_write = path, before, after

    def _may_change(self, stored: StoredItem) -> bool:
        return not stored.item.guards and (stored.ours or stored.item.path.lower() in self._curated)

    def _confirm(self, plan: Plan, stored: StoredItem | None) -> str:
        """It then outlives the forgetting of either session."""
        if stored is None:
            raise Outdated(f"the item {plan.confirms} has gone since")
        if stored.learned and stored.sessions:
            self._writer.adopt(stored.item.id, [*stored.sessions, *plan.sources])
        return stored.item.id

    def _add(self, plan: Plan) -> str | None:
        if self._writer.is_unwanted(plan.text):
            raise Outdated("a person deleted or corrected it before")
        receipt = self._writer.add(plan.kind, plan.text, evidence=plan.sources, **plan.fields)
        if receipt.id is None:
            raise Outdated("it was forgotten meanwhile")
        if receipt.state == "stored":
            splice = undo.of_adding(*self._last_write, receipt.id)
            self._record("add", receipt.id, plan.sources, None, splice)
        return receipt.id

    def _retire(self, stored: StoredItem, successor: str | None) -> None:
        item, store = stored.item, self._aggregator.store
        self._writer.retire(item.id, curated=not stored.ours)
        path, before, after = self._last_write
        splice, lines = undo.of_retiring(path, before or "", after, item.id)
        self._record("retire", item.id, stored.sessions, lines, splice)
        # No person removed it, so it may be learned again, unless another lesson took its place.
        if successor and item.kind == "lesson":
            store.execute("UPDATE dream_marks SET item = ? WHERE item = ?", successor, item.id)
        else:
            store.execute("DELETE FROM dream_marks WHERE item = ?", item.id)

    def _record(
        self, action: str, subject: str, sessions: list[str], old: str | None, place: object
    ) -> None:
        self._aggregator.store.execute(
            "INSERT INTO dream_writes VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            *(self._cycle, action, subject, json.dumps(sessions), json.dumps(old)),
            json.dumps(place),
        )
