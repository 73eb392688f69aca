"""What in memory acts or waits: proposals, what can be recovered, checked facts and guards."""

from starlette.requests import Request
from starlette.responses import Response

from fleetmem.aggregator.dream import review
from fleetmem.aggregator.memory import item_records, recovery
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.vault import subjects
from fleetmem.aggregator.web.rendering import render
from fleetmem.core.guards import guard, stopping
from fleetmem.core.memory.fact_checks import FAILING

_MOST_DEPARTED = 100


def respond(aggregator: Aggregator, request: Request) -> Response:
    aggregator.vault.require()
    store, read = aggregator.store, aggregator.catalog.reader()
    checks = sorted(aggregator.fact_checks.all(), key=lambda check: check.state != FAILING)
    texts = {
        item.id: item.text
        for path in {check.path for check in checks}
        for item in item_records.items_with_checks(store, path, read(path))
    }
    guarded = sorted(item_records.guarded_items(aggregator), key=lambda item: item.text)
    departed = sorted(recovery.listed(aggregator, None), key=lambda each: not each["lost"])
    return render(
        "memory.html",
        proposals=[
            (
                number,
                plan,
                review.described(plan),
                aggregator.notes.path_of(subjects.session(plan.session)),
            )
            for number, plan in review.waiting(store).items()
        ],
        departed=departed[:_MOST_DEPARTED],
        more_departed=len(departed[_MOST_DEPARTED:]),
        checks=[(check, texts[check.item_id]) for check in checks if check.item_id in texts],
        guards=[
            (each, stopping.fault_of(each)) for item in guarded for each in guard.of_item(item)
        ],
        notes=item_records.notes_with_items(store),
    )
