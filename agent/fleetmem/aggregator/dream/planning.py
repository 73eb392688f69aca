"""Decides what becomes of each proposal, given the replay and what memory already holds."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from fleetmem.aggregator.archive.model import Session
from fleetmem.aggregator.archive.titles import TITLE_CHARS
from fleetmem.aggregator.dream import mistakes, similarity, trust
from fleetmem.aggregator.dream.answer import Answer, Proposal
from fleetmem.aggregator.dream.evidence import MOST_CHARS, Evidence, Grounds, Rejected
from fleetmem.aggregator.dream.memory_view import MemoryView
from fleetmem.aggregator.dream.replay import Step
from fleetmem.aggregator.memory.nightly_writer import StoredItem
from fleetmem.core import digests
from fleetmem.core.memory import categories
from fleetmem.core.memory.items import normalized
from fleetmem.core.project import display_name
from fleetmem.core.session import shorten

MOST_REMOVALS_AT_ONCE = 4
_MOST_PROPOSALS = 12
_NEAREST = 20
_RECAP = "summary"  # the kind of a rejected title, outcome or summary
_TOPIC = re.compile(r"[^\W\d_][\w &/+-]{1,39}")


@dataclass(frozen=True)
class Plan:
    """An item to add, items to retire, or both. With `flag`, it is only put to the user."""

    kind: str  # fact, lesson, merge or retirement
    session: str  # the identity of the one that was replayed
    evidence: str
    text: str = ""
    fields: dict[str, Any] = field(default_factory=dict)  # for `NightlyWriter.add`
    sources: list[str] = field(default_factory=list)  # sessions that the new item rests on
    removes: dict[str, str] = field(default_factory=dict)  # texts by id
    digests: list[str] = field(default_factory=list)  # of what it is about
    confirms: str = ""  # the id of an item that says it already
    flag: bool = False
    quoted: list[str] = field(default_factory=list)  # other sessions, whose items it names
    doubt: str = ""  # why it waits for a person


@dataclass
class Verdict:
    plans: list[Plan] = field(default_factory=list)
    rejections: list[tuple[Proposal, Rejected]] = field(default_factory=list)
    recap: dict[str, str] = field(default_factory=dict)
    passed: dict[Proposal, Plan] = field(default_factory=dict)  # also those that repeat another
    unjudged: int = 0  # proposals on which the second opinion was silent
    is_invented: bool = False


class Planner:
    def __init__(self, session: Session, chunk: list[Step], known: MemoryView, removals_left: int):
        self._session, self._known, self._removals_left = session, known, removals_left
        project = display_name(session.project) if session.project else ""
        self._evidence = Evidence(chunk, " ".join([project, *session.hosts, session.date]))

    def judge(self, answer: Answer) -> Verdict:
        verdict, is_bulk = Verdict(), self._is_bulk(answer.proposals)
        for proposal in answer.proposals:
            try:
                if is_bulk and _removed_by(proposal):
                    raise Rejected("bulk removal is refused")
                if len(verdict.plans) >= _MOST_PROPOSALS:
                    raise Rejected("it is one too many for a single piece of a session")
                plans = self._plans_for(proposal)
                if self._is_corrected(proposal, answer.proposals):
                    raise Rejected("a later step gives another value")
                verdict.passed[proposal] = plans[-1]
                self._require_distinct(plans[0], verdict.plans)
                verdict.plans += (replace(plan, doubt=proposal.doubt) for plan in plans)
            except Rejected as why:
                verdict.rejections.append((proposal, why))
        for column, text in answer.recap.items():
            try:
                is_outcome = column == "recap_outcome"
                self._evidence.check_recap(text, self._session.summary or "", is_outcome)
                chars = TITLE_CHARS if column == "recap_title" else MOST_CHARS
                verdict.recap[column] = shorten(text, chars)
            except Rejected as why:
                verdict.rejections.append((Proposal(_RECAP, text), why))
        if not verdict.plans and self._is_invented(answer, verdict):
            verdict.is_invented, verdict.recap = True, {}
        return verdict

    def _is_invented(self, answer: Answer, verdict: Verdict) -> bool:
        """Whether it tells of some other session. One bad item is only a slip."""
        rejected = [proposal for proposal, _ in verdict.rejections]
        kinds = [each.kind for each in rejected if self._evidence.is_invented(each.text)]
        items = sum(kind != _RECAP for kind in kinds)
        is_only_recap = _RECAP in kinds and not verdict.recap and items == len(answer.proposals)
        return items > 1 or is_only_recap

    def _is_bulk(self, proposals: list[Proposal]) -> bool:
        removed = sum(map(_removed_by, proposals))
        retired = sum(len(each.items) for each in proposals if each.kind == "retirement")
        is_most = retired > max(1, len(self._known.items) // 2)
        return is_most or removed > min(MOST_REMOVALS_AT_ONCE, self._removals_left)

    def _is_corrected(self, fact: Proposal, proposals: list[Proposal]) -> bool:
        for other in proposals:
            is_later = max(other.evidence, default=0) > max(fact.evidence, default=0)
            if is_later and fact.text and similarity.reverse(fact.text, other.text):
                return True
            is_rival = fact.kind == other.kind == "fact" and fact.scope == other.scope
            if is_later and is_rival and similarity.contradict(fact.text, other.text):
                with suppress(Rejected):
                    return bool(self._evidence.of_fact(other))
        return False

    def _plans_for(self, proposal: Proposal) -> list[Plan]:
        named = [self._known.items[name] for name in proposal.items if name in self._known.items]
        if proposal.kind == "fact":
            return self._fact(proposal, named)
        if proposal.kind == "lesson":
            return self._lesson(proposal, named)
        if not named or len(named) < len(proposal.items):
            raise Rejected("it names an item that is not in memory")
        if proposal.kind == "merge":
            return [self._merge(proposal, named)]
        grounds = self._evidence.of_retirement(proposal, named[0].item.text)
        self._require_newer(grounds, named[0])
        return [
            self._removing(Plan("retirement", self._session.identity, grounds.shown), named[:1])
        ]

    def _fact(self, fact: Proposal, named: list[StoredItem]) -> list[Plan]:
        grounds = self._evidence.of_fact(fact)
        old = [stored for stored in named if normalized(stored.item.text) != normalized(fact.text)]
        old = [
            stored
            for stored in old
            if similarity.telling(stored.item.text) & similarity.telling(fact.text)
        ]
        scope = old[0].item.scope if old and old[0].item.scope in ("global", "user") else fact.scope
        if scope == "project" and not self._session.project:
            scope = "global"
        rivals = self._known.contradicting(fact.text, scope, self._day_of(grounds))
        rivals += self._known.reversed_by(fact.text, scope)
        rivals = [stored for stored in rivals if stored not in old]
        fields = {
            "scope": scope,
            "category": fact.category or categories.guess(fact.text),
            "project": self._session.project,
        }
        plan = self._adding(fact, grounds, fields, apart_from=old + rivals)
        return self._replacing(plan, grounds, old, rivals)

    def _replacing(
        self, plan: Plan, grounds: Grounds, old: list[StoredItem], rivals: list[StoredItem]
    ) -> list[Plan]:
        """The proposal names the `old` items. It cannot stand beside its `rivals`."""
        for stored in old + rivals:
            self._require_newer(grounds, stored)
        rivals = rivals[: max(self._removals_left, 0)]
        self._removals_left -= len(rivals)
        removing = self._removing(plan, old + rivals)
        return [plan, removing] if removing.flag else [removing]

    def _lesson(self, lesson: Proposal, named: list[StoredItem]) -> list[Plan]:
        grounds = self._evidence.of_lesson(lesson)
        is_fit = _TOPIC.fullmatch(lesson.topic) and len(lesson.topic.split()) <= 4
        topic = lesson.topic[0].upper() + lesson.topic[1:] if is_fit else None
        is_of_project = lesson.scope == "project" and self._session.project
        place = self._in_project() if is_of_project else {"topic": topic}
        rivals = self._known.reversed_by(lesson.text, "project" if is_of_project else "global")
        plan = self._adding(lesson, grounds, place, apart_from=rivals)
        if rivals:
            return self._replacing(plan, grounds, [], rivals)
        lessons = [stored for stored in self._known.items.values() if stored.item.kind == "lesson"]
        mistake = grounds.mistake
        if mistake and not plan.confirms:
            twins = [stored for stored in named if mistake.is_subject_of(stored.item.text)]
            twins += (stored for stored in lessons if self._covers(stored, mistake))
            if twins:
                return [self._confirming(plan, twins[0])]
        return [plan]

    def _in_project(self) -> dict[str, Any]:
        return {"scope": "project", "project": self._session.project}

    def _merge(self, merge: Proposal, named: list[StoredItem]) -> Plan:
        first, texts = named[0].item, [stored.item.text for stored in named]
        if len(named) < 2 or {(k.item.kind, k.item.path) for k in named} != {
            (first.kind, first.path)
        }:
            raise Rejected("only items of one note can be merged")
        merged, together = similarity.weights(merge.text), similarity.weights(" ".join(texts))
        new = {
            stem for stem, weight in merged.items() if weight == similarity.RARE
        } - together.keys()
        if new or similarity.share_in(merged, together) < 0.75 or trust.is_hazard(merge.text):
            raise Rejected("it says something that the items do not")
        for text in texts:
            own = similarity.weights(text)
            keeps_numbers = set(re.findall(r"\d+", text)) <= set(re.findall(r"\d+", merge.text))
            if similarity.share_in(own, merged) < 0.6 or not keeps_numbers:
                raise Rejected("it loses something that an item says")
        if first.scope not in ("global", "user", "project") or len(merge.text) > MOST_CHARS:
            raise Rejected("these items are not for merging")
        fields: dict[str, Any] = {"scope": first.scope, "project": first.owner}
        fields |= {"category": first.category} if first.kind == "fact" else {"topic": first.topic}
        fields["cues"] = [stored.item.cues for stored in named if stored.item.cues] or None
        # An item that someone stored on purpose must not go when a session is forgotten.
        is_learned = all(stored.learned for stored in named)
        sources = [session for stored in named for session in stored.sessions] if is_learned else []
        plan = Plan(
            first.kind,
            self._session.identity,
            "they say the same",
            merge.text,
            fields,
            list(dict.fromkeys(sources)),
        )
        return self._removing(plan, named)

    def _adding(
        self,
        new: Proposal,
        grounds: Grounds,
        fields: dict[str, Any],
        apart_from: list[StoredItem],
    ) -> Plan:
        essences = filter(None, [new.about, grounds.mistake and grounds.mistake.essence])
        keys = [digests.of_value(each) for each in (*essences, similarity.gist(new.text))]
        cues = self._evidence.fit_cues(new.cues) or None
        identity, fields = (
            self._session.identity,
            fields | {"day": self._day_of(grounds), "cues": cues},
        )
        plan = Plan(new.kind, identity, grounds.shown, new.text, fields, [identity], digests=keys)
        earlier = [item for key in keys for item in self._known.items_with(key)]
        near = self._known.nearest(new.text)[:_NEAREST]
        twins = [
            *earlier,
            *(item.id for item in near if similarity.adds_nothing(new.text, item.text)),
        ]
        for twin in twins:
            if twin in self._known.items and self._known.items[twin] not in apart_from:
                return self._confirming(plan, self._known.items[twin])
        if self._known.is_unwanted(new.text) or None in earlier:
            raise Rejected("a person deleted, corrected or rejected it before")
        return plan

    def _confirming(self, plan: Plan, twin: StoredItem) -> Plan:
        return replace(plan, confirms=twin.item.id, text="")

    def _removing(self, plan: Plan, old: list[StoredItem]) -> Plan:
        return replace(
            plan,
            removes={stored.item.id: stored.item.text for stored in old},
            flag=not all(map(self._known.may_change, old)),
            quoted=[session for stored in old for session in stored.sessions],
        )

    def _covers(self, lesson: StoredItem, mistake: mistakes.Mistake) -> bool:
        """Whether a lesson names the program and what had to change."""
        wrong, right = (similarity.weights(step.text) for step in mistake)
        changed = {stem: (wrong | right)[stem] for stem in wrong.keys() ^ right.keys()}
        if not mistake.essence or not changed:
            return False
        said, program = self._known.weigh(lesson.item.text), similarity.weights(mistake.essence[0])
        return min(similarity.share_in(changed, said), similarity.share_in(program, said)) >= 0.75

    def _day_of(self, grounds: Grounds) -> str:
        return (grounds.at or self._session.updated_at or "")[:10]

    def _require_newer(self, grounds: Grounds, stored: StoredItem) -> None:
        at = grounds.at or self._session.updated_at
        if self._known.is_newer(stored, self._session.identity, at):
            raise Rejected(f"the item {stored.item.id} is newer than this session")

    def _require_distinct(self, plan: Plan, earlier: list[Plan]) -> None:
        for other in earlier:
            is_same = plan.text and similarity.adds_nothing(plan.text, other.text)
            if (
                is_same
                or set(plan.digests) & set(other.digests)
                or plan.removes.keys() & other.removes
            ):
                raise Rejected("it repeats another proposal")


def _removed_by(proposal: Proposal) -> int:
    """By how many items it would shrink or replace memory."""
    spared = {"lesson": len(proposal.items), "merge": 1}.get(proposal.kind, 0)
    return max(len(proposal.items) - spared, 0)
