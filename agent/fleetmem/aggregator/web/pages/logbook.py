"""What was done to a machine, or to all of them, by day and session."""

from starlette.requests import Request
from starlette.responses import Response

from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.vault import subjects
from fleetmem.aggregator.web import listing, logbook
from fleetmem.aggregator.web.listing import PER_PAGE
from fleetmem.aggregator.web.rendering import render
from fleetmem.core.index import period


def respond(aggregator: Aggregator, request: Request) -> Response:
    filters = {name: request.query_params.get(name, "") for name in ("machine", "since", "all")}
    page, problem = listing.page_number(request), listing.fault_in_period(filters["since"])
    machine = aggregator.logbook.machine_of(filters["machine"].lower()) or None
    visits = []
    if not problem:
        since, skip = filters["since"] and period.bound(filters["since"]), (page - 1) * PER_PAGE
        visits = logbook.latest(
            aggregator, machine, PER_PAGE + 1, skip, since, bool(filters["all"])
        )
    return render(
        "logbook.html",
        400 if problem else 200,
        filters=filters,
        machines=logbook.machine_names(aggregator),
        periods=listing.PERIODS,
        problem=problem,
        visits=visits[:PER_PAGE],
        page=page,
        has_more=len(visits) > PER_PAGE,
        note_of_day=lambda day: aggregator.notes.path_of(subjects.day(str(day))),
    )
