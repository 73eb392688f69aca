"""A host's probes, history and sessions. The aggregator has such a page too."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from fleetmem.aggregator.probes import history
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.vault import subjects
from fleetmem.aggregator.web import activity, logbook
from fleetmem.aggregator.web.rendering import render
from fleetmem.aggregator.web.shared_notes import SharedNotes

_SAMPLES = 96
_LISTED = 10
_VISITS = 3


def respond(aggregator: Aggregator, request: Request) -> Response:
    if "name" not in request.path_params:
        return render(
            "aggregator.html",
            status=history.overview(aggregator, _SAMPLES).aggregator,
            changes=history.transitions(aggregator.store),
            vault=aggregator.vault.root,
            obsidian_url=SharedNotes(aggregator).obsidian_url(),
        )
    host = aggregator.hosts.find(request.path_params["name"])
    if host is None:
        raise HTTPException(404, "There is no host of that name.")
    return render(
        "host.html",
        host=host,
        status=history.of_host(aggregator, host, _SAMPLES),
        changes=history.transitions(aggregator.store, host, _LISTED),
        chart=activity.per_day(aggregator, host),
        visits=logbook.latest(aggregator, host.origin, _VISITS),
        sessions=activity.listed(
            aggregator.notes, aggregator.projects, aggregator.archive.latest_on(host, _LISTED)
        ),
        note=aggregator.notes.path_of(subjects.host(host)),
    )
