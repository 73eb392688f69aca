"""Acts on a verdict: writes it, holds it for review or only shows it, and tells the journal."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from fleetmem.aggregator.dream import journal, review
from fleetmem.aggregator.dream.planning import Plan, Verdict
from fleetmem.aggregator.dream.settings import DreamSettings
from fleetmem.aggregator.dream.writing import Outdated, Writing
from fleetmem.aggregator.service import Aggregator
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
    lines: list[str] = field(default_factory=list)  # for whoever ran the command


class Settler:
    """Without a cycle's number, it is a dry run. Hold the store's lock."""

    def __init__(self, aggregator: Aggregator, settings: DreamSettings, cycle: int | None) -> None:
        self._aggregator, self._holds_all = aggregator, settings.review
        self._writing = Writing(aggregator, cycle, settings.curate) if cycle else None
        self._quiet_sessions = 0
        self.tally = Tally()

    def settle(self, identity: str, what: str, verdict: Verdict) -> None:
        """`what` says which part of the session was read, or what went wrong with it."""
        entries = [(self._outcome(plan), review.sessions_of(plan)) for plan in verdict.plans]
        for line, _ in entries:
            self._show(line)
        reasons = Counter(f"{proposal.kind}: {why}" for proposal, why in verdict.rejections)
        for reason, times in reasons.items():
            entries.append((f"Rejected a {reason}{f' ({times} times)' * (times > 1)}.", [identity]))
        for proposal, why in verdict.rejections:
            said = shorten(proposal.text or " ".join(proposal.items))
            self._show(f"Rejected the {proposal.kind} “{said}”: {why}.")
        self.tally.rejected += len(verdict.rejections)
        if self._writing and verdict.summary:
            self._writing.set_summary(identity, verdict.summary)
        self._quiet_sessions += not entries
        if entries or self._quiet_sessions <= _MOST_QUIET_SESSIONS:
            self.record(identity, what, entries)

    def record(self, identity: str, what: str, entries: list[tuple[str, list[str]]]) -> None:
        if self._writing:
            redact = self._aggregator.redactor().redact
            head = f"- {journal.link(self._aggregator, identity)}: {escape.inline(redact(what))}"
            lines = [journal.tagged(f"  - {escape.inline(redact(t))}", of) for t, of in entries]
            journal.append(self._aggregator, [journal.tagged(head, [identity]), *lines])

    def _outcome(self, plan: Plan) -> str:
        is_change = bool(plan.text or plan.removes)
        self.tally.removed += 0 if plan.flag else len(plan.removes)
        if plan.flag or (self._holds_all and is_change):
            self.tally.held += 1
            number = review.hold(self._aggregator, plan) if self._writing else None
            return f"For review{f' ({number})' if number else ''}: {journal.described(plan)}"
        try:
            item_id = self._writing.carry_out(plan) if self._writing else None
        except Outdated as why:
            self.tally.rejected += 1
            return f"Rejected a {plan.kind}: {why}."
        self.tally.changes += is_change
        return journal.described(plan, item_id)

    def _show(self, line: str) -> None:
        if len(self.tally.lines) < _MOST_LINES_SHOWN:
            self.tally.lines.append(line)
