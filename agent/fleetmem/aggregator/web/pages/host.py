"""A host's probes, history and sessions. The aggregator has such a page too."""

from __future__ import annotations

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.vault import subjects
from fleetmem.aggregator.verify import status
from fleetmem.aggregator.web import activity
from fleetmem.aggregator.web.library import Library
from fleetmem.aggregator.web.rendering import render

_MARKS = 96
_LISTED = 10


def respond(aggregator: Aggregator, request: Request) -> Response:
    if "name" not in request.path_params:
        return render(
            "aggregator.html",
            status=status.overview(aggregator, _MARKS).aggregator,
            changes=status.transitions(aggregator),
            vault=aggregator.vault.root,
            obsidian_url=Library(aggregator).obsidian_url(),
        )
    host = aggregator.hosts.find(request.path_params["name"])
    if host is None:
        raise HTTPException(404, "There is no host of that name.")
    return render(
        "host.html",
        host=host,
        status=status.of_host(aggregator, host, _MARKS),
        changes=status.transitions(aggregator, host, _LISTED),
        chart=activity.per_day(aggregator, host),
        sessions=activity.listed(aggregator, aggregator.archive.latest_on(host, _LISTED)),
        note=aggregator.notes.path_of(subjects.host(host)),
    )
