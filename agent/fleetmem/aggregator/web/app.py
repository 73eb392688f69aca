"""The routes. A page is a module in `pages` with `respond(aggregator, request)`.

Each is imported when first asked for, so an aggregator that nobody looks at stays small.
"""

import importlib
from collections.abc import Callable
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from fleetmem.aggregator.faults import explained
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.web import access
from fleetmem.aggregator.web.guard import Guard

PAGES = {
    "/": "overview",
    "/hosts/{name}": "host",
    "/aggregator": "host",
    "/nights/{number:int}": "cycle",
    "/search": "search",
    "/notes/{path:path}": "note",
    "/logbook": "logbook",
    "/memory": "memory",
    "/drawer": "drawer",
    "/api/status": "api",
    "/metrics": "metrics",
}


def create_app(aggregator: Aggregator) -> ASGIApp:
    routes = [
        Route("/healthz", _healthy),
        *(Route(path, _endpoint(aggregator, page)) for path, page in PAGES.items()),
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
    ]
    app = Starlette(routes=routes, exception_handlers={HTTPException: _explain})
    return Guard(app, aggregator.settings.web, access.token(aggregator.store, aggregator.settings))


async def _healthy(request: Request) -> Response:
    """Needs neither a thread nor the store, so it answers however busy they are."""
    return PlainTextResponse("ok\n")


def _endpoint(aggregator: Aggregator, page: str) -> Callable[[Request], Response]:
    def endpoint(request: Request) -> Response:
        from fleetmem.aggregator.web.rendering import ZONE

        ZONE.set(aggregator.logbook.zone)
        try:
            module = importlib.import_module(f"{__package__}.pages.{page}")
            response: Response = module.respond(aggregator, request)
        except HTTPException:
            raise
        except Exception as error:
            aggregator.health.note(error)
            raise HTTPException(503, str(explained(error))) from None
        return response

    return endpoint


def _explain(request: Request, error: Exception) -> Response:
    from fleetmem.aggregator.web.rendering import render

    assert isinstance(error, HTTPException)
    if "text/html" not in request.headers.get("accept", ""):
        return PlainTextResponse(f"{error.detail}\n".encode(errors="replace"), error.status_code)
    return render("error.html", error.status_code, error=error)
