"""The overview as JSON. It answers 200 whatever the fleet's state: `ok` tells."""

import json
from dataclasses import asdict
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from fleetmem import __version__
from fleetmem.aggregator.probes import history
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.web import activity, night


def respond(aggregator: Aggregator, request: Request) -> Response:
    try:
        fleet = history.overview(aggregator)
        totals = activity.totals(aggregator.store)._asdict()
        figures: dict[str, Any] = {"totals": totals, **night.last(aggregator).to_record()}
    except Exception as error:
        fleet = history.unreadable(aggregator, error)
        figures = dict.fromkeys(("totals", *night.RECORD_KEYS))
    answer = {"ok": fleet.ok, **asdict(fleet), "version": __version__, **figures}
    return Response(json.dumps(answer, indent=2) + "\n", media_type="application/json")
