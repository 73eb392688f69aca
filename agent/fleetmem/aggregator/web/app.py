"""The web application."""

from __future__ import annotations

from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route

from fleetmem.aggregator.service import Aggregator


def create_app(aggregator: Aggregator) -> Starlette:
    return Starlette(routes=[Route("/healthz", lambda request: PlainTextResponse("ok\n"))])
