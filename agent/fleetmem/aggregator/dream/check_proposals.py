"""Facts' checks in review: those that the night proposes, and those that fail."""

import re
from collections.abc import Mapping
from functools import partial

from fleetmem.aggregator.dream import review
from fleetmem.aggregator.dream.planning import Plan
from fleetmem.aggregator.memory import item_records
from fleetmem.aggregator.memory.nightly_writer import NightlyWriter
from fleetmem.aggregator.service import Aggregator
from fleetmem.core import digests, machines
from fleetmem.core.memory import fact_checks, items
from fleetmem.core.memory.edits.facts import add_attributes
from fleetmem.core.memory.item import Item
from fleetmem.core.memory.outline import Outline

KIND = "check"
_MOST_A_NIGHT = 10
_NAMED = {
    "port": re.compile(r"(?i)(?:\bports? |(?<=[a-z]):)(\d{2,5})\b(?![.:]\d)"),
    "unit": re.compile(r"(?<![\w/.@-])(\w[\w.@-]*\.(?:service|timer|socket|mount))\b"),
    "file": re.compile(r"(?<![^\s`'\"(])(/[\w.@+-]+(?:/[\w.@+-]+)+)(?<!\.)/?(?![^\s`'\"),.;:])"),
}
# It tells of the past, of what is not so, or of what the machine itself would not see.
_NOT_PLAIN = re.compile(
    r"(?i)n['’]t\b|\b(?:not?|never|was|were|used to|old|from|closed|blocked|disabled|removed"
    r"|reach\w*|connects?|sends?|talks?|backs? up|push\w*|pulls?|relay|to the"
    r"|deleted|stopped|will|should|todo|if|when|inside|forward\w*|or|\d+,? and \d+)\b"
)


def proposed_for(item: Item, known: Mapping[str, list[str]]) -> tuple[str, str] | None:
    """The machine and the check, if the fact plainly names one of each. Pure."""
    words = {machines.plain(word) for word in re.findall(r"\w[\w.-]*\w", item.text)}
    words |= {machines.plain(item.machine)}
    named = [host for host in known if not words.isdisjoint(machines.names_of(host, known))]
    is_elsewhere = item.machine and not any(item.machine.lower() in known[host] for host in named)
    if len(named) != 1 or is_elsewhere or _NOT_PLAIN.search(item.text):
        return None
    for kind, pattern in _NAMED.items():
        if values := set(pattern.findall(item.text)):
            check = f"{kind}:{values.pop()}"
            return (named[0], check) if not values and fact_checks.is_valid(check) else None
    return None


def propose(aggregator: Aggregator) -> list[str]:
    """Returns a line for each. None is proposed twice, whatever was decided."""
    known, lines = aggregator.hosts.machines(), list[str]()
    with aggregator.store.lock:
        stored = NightlyWriter(aggregator).items()
        for item in sorted(
            (each.item for each in stored), key=lambda i: i.date or "", reverse=True
        ):
            is_lasting_fact = item.kind == "fact" and item.scope != "session"
            found = (
                is_lasting_fact and not (item.checks or item.guards) and proposed_for(item, known)
            )
            if found and len(lines) < _MOST_A_NIGHT:
                plan = _plan(item, *found, evidence="which names both")
                if number := review.hold(aggregator.store, plan):
                    lines.append(f"For review ({number}): {review.described(plan)}")
    return lines


def approve(aggregator: Aggregator, plan: Plan) -> str:
    path = item_records.note_of_item(aggregator, plan.confirms)
    if not (path and item_records.edit_note(aggregator, path, partial(_with_check, path, plan))):
        return f"The fact {plan.confirms} has changed since."
    return f"Added to {plan.confirms}: {review.described(plan)}"


def flag_failing(aggregator: Aggregator) -> None:
    """Lists each failing check until it passes, or a person rejects that entry."""
    store = aggregator.store
    with store.lock:
        wanted = {}
        for check in aggregator.fact_checks.all():
            if check.state == fact_checks.FAILING:
                text = aggregator.catalog.read(check.path)
                for item in item_records.items_with_checks(store, check.path, text):
                    if item.id == check.item_id:
                        evidence = f"failing since {aggregator.logbook.day_of(check.since)}"
                        plan = _plan(item, check.machine, check.wanted, evidence, check.since)
                        wanted[plan.digests[0]] = plan
        listed = {n: p for n, p in review.waiting(store).items() if p.kind == KIND and p.flag}
        mended = [number for number, plan in listed.items() if plan.digests[0] not in wanted]
        for number in mended:
            review.drop(store, number)
        added = [plan for plan in wanted.values() if review.hold(store, plan)]
        if mended or added:
            review.write_note(aggregator)


def _plan(item: Item, machine: str, check: str, evidence: str, failing_since: str = "") -> Plan:
    return Plan(
        KIND,
        "",
        evidence,
        item.text,
        {"machine": machine, "check": check},
        digests=[digests.of_value([KIND, item.id, machine, check, failing_since])],
        confirms=item.id,
        flag=bool(failing_since),
    )


def _with_check(path: str, plan: Plan, note: str | None) -> str | None:
    for item in items.parse(path, note or "", "any"):
        if (item.id, item.text, item.checks) == (plan.confirms, plan.text, ""):
            outline = Outline(note or "")
            machine = "" if item.machine else plan.fields["machine"]
            add_attributes(outline, item, {**plan.fields, "machine": machine})
            return outline.text
    return note
