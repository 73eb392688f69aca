"""Guards that an agent or the nightly run asked for. They wait in review for a person."""

from fleetmem.aggregator.dream import review
from fleetmem.aggregator.dream.planning import Plan
from fleetmem.aggregator.memory.writer import Writer
from fleetmem.aggregator.service import Aggregator
from fleetmem.core import digests
from fleetmem.core.memory import change
from fleetmem.core.memory.change import Author, Change

KIND = "guard"


def hold(aggregator: Aggregator, lesson: Change, item_id: str, host: str, session: str) -> None:
    """`lesson` was stored, as `item_id`, without the guard that it asked for."""
    fields = {name: lesson.fields.get(name) for name in ("guard", "machine", "topic", "scope")}
    fields["project"] = lesson.author.project if fields["scope"] == "project" else None
    plan = Plan(
        KIND,
        session,
        f"proposed by {lesson.author.agent or 'an agent'} on {host}",
        lesson.fields["text"],
        fields,
        digests=[digests.of_value([KIND, item_id, fields["guard"], fields["machine"]])],
        confirms=item_id,
    )
    if review.hold(aggregator.store, plan):
        review.write_note(aggregator)


def approve(aggregator: Aggregator, plan: Plan) -> str:
    fields = dict(plan.fields)
    made = change.new("lesson", Author(project=fields.pop("project")), text=plan.text, **fields)
    receipt = Writer(aggregator).apply(made._replace(from_cli=True))
    return f"Added to {receipt.id}: {review.described(plan)}" if receipt.id else receipt.cause
