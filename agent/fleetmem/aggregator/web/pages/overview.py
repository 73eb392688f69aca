"""Is all well? And if not: which host, what is wrong, and how to mend it."""

from starlette.requests import Request
from starlette.responses import Response

from fleetmem.aggregator.probes import history
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.web import activity, night
from fleetmem.aggregator.web.rendering import render

_LISTED = 5


def respond(aggregator: Aggregator, request: Request) -> Response:
    try:
        values: dict[str, object] = {
            "fleet": history.overview(aggregator),
            "totals": activity.totals(aggregator.store),
            "night": night.last(aggregator),
            "chart": activity.per_day(aggregator),
            "sessions": activity.latest(aggregator, _LISTED),
            "changes": history.transitions(aggregator.store, limit=_LISTED),
        }
    except Exception as error:
        values = {"fleet": history.unreadable(aggregator, error), "night": None}
    return render("overview.html", **values)
