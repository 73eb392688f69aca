"""Carries plans out through memory's one checked path, and notes how to reverse each write."""

from __future__ import annotations

import json

from fleetmem.aggregator.dream import known, splices
from fleetmem.aggregator.dream.planning import Plan
from fleetmem.aggregator.memory.keeper import Keeper, Kept
from fleetmem.aggregator.service import Aggregator
from fleetmem.core.memory.versions import version_of


class Outdated(Exception):
    """Memory or the session has changed since the plan was made. Other refusals are faults."""


class Writing:
    """The writes of one cycle. Hold the store's lock, and no transaction."""

    def __init__(self, aggregator: Aggregator, cycle: int, curate: tuple[str, ...]) -> None:
        self._aggregator, self._cycle = aggregator, cycle
        self._keeper, self._curated = Keeper(aggregator, self._observe), known.curated_paths(curate)
        self._last_write: tuple[str, str | None, str] = ("", None, "")

    def carry_out(self, plan: Plan) -> str | None:
        """Returns the id of the item that now says it. If it raises, nothing was removed."""
        is_about_others = plan.removes or plan.confirms
        present = {kept.item.id: kept for kept in self._keeper.items()} if is_about_others else {}
        for item_id, text in plan.removes.items():
            kept = present.get(item_id)
            if kept is None or kept.item.text != text or not self._may_change(kept):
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
            [(mark, plan.session, stays) for mark in plan.marks],
        )
        return stays

    def set_summary(self, identity: str, summary: str) -> None:
        session = self._aggregator.archive.get(identity)
        if session and session.summary != summary:
            self._record("summary", identity, [identity], session.summary, version_of(summary))
            self._aggregator.archive.set_summary(identity, summary)

    def _observe(self, path: str, before: str | None, after: str) -> None:
        self._last_write = path, before, after

    def _may_change(self, kept: Kept) -> bool:
        return kept.ours or kept.item.path.lower() in self._curated

    def _confirm(self, plan: Plan, kept: Kept | None) -> str:
        """It then outlives the forgetting of either session."""
        if kept is None:
            raise Outdated(f"the item {plan.confirms} has gone since")
        if kept.learned and kept.sessions:
            self._keeper.adopt(kept.item.id, [*kept.sessions, *plan.sources])
        return kept.item.id

    def _add(self, plan: Plan) -> str | None:
        if self._keeper.is_unwanted(plan.text):
            raise Outdated("a person deleted or corrected it before")
        receipt = self._keeper.add(plan.kind, plan.text, evidence=plan.sources, **plan.fields)
        if receipt.id is None:
            raise Outdated("it was forgotten meanwhile")
        if receipt.state == "stored":
            splice = splices.of_adding(*self._last_write, receipt.id)
            self._record("add", receipt.id, plan.sources, None, splice)
        return receipt.id

    def _retire(self, kept: Kept, successor: str | None) -> None:
        item, store = kept.item, self._aggregator.store
        self._keeper.retire(item.id, curated=not kept.ours)
        path, before, after = self._last_write
        splice, lines = splices.of_retiring(path, before or "", after, item.id)
        self._record("retire", item.id, kept.sessions, lines, splice)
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
