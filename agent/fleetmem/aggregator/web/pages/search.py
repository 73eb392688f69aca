"""Search, as `fleetmem search --meaning` does it. With nothing asked, the latest sessions."""

import re

from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import Response

from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.web import activity
from fleetmem.aggregator.web.rendering import render
from fleetmem.core.errors import FleetmemError
from fleetmem.core.index import nearness, period

_PER_PAGE = 30
_MOST_PAGES = 10_000
_PERIODS = {"24h": "Last 24 hours", "7d": "Last 7 days", "30d": "Last 30 days", "365d": "Last year"}


def respond(aggregator: Aggregator, request: Request) -> Response:
    typed = request.query_params
    query, page = typed.get("q", "").strip(), _page_number(typed.get("page", ""))
    filters = {name: typed.get(name, "") for name in ("host", "agent", "project", "since")}
    skip, hits, sessions = (page - 1) * _PER_PAGE, [], []
    notices: list[str] = []
    problem = _fault_in_period(filters["since"])
    if not (query or any(filters.values())):
        sessions = activity.latest(aggregator, _PER_PAGE + 1, skip)
    elif not problem:
        given = {name: value for name, value in filters.items() if value}
        near, notices = _nearest(aggregator, query) if query else ([], [])
        with aggregator.index.current() as index:
            limit = skip + _PER_PAGE + 1
            hits = index.search(query, limit=limit, read=None, near=near, **given)[skip:]
    return render(
        "search.html",
        400 if problem else 200,
        query=query,
        filters=filters,
        choices=_choices(aggregator),
        problem=problem,
        notices=notices,
        hits=hits[:_PER_PAGE],
        sessions=sessions[:_PER_PAGE],
        page=page,
        has_more=len(hits or sessions) > _PER_PAGE,
        marked=lambda text: _marked(text, query),
    )


def _nearest(aggregator: Aggregator, query: str) -> tuple[list[nearness.Near], list[str]]:
    try:
        found = aggregator.meaning.nearest(query, nearness.SHORT_SECONDS)
    except FleetmemError as error:
        return [], [nearness.went_by_words(error)]
    return found.near, found.notices


def _choices(aggregator: Aggregator) -> dict[str, dict[str, str]]:
    """Each filter's values, with their labels."""
    agents = aggregator.store.column("SELECT DISTINCT agent FROM copies ORDER BY 1")
    return {
        "host": {host.name: host.name for host in aggregator.hosts.all()},
        "agent": {agent: agent for agent in agents},
        "project": activity.project_names(aggregator.projects),
        "since": _PERIODS,
    }


def _page_number(typed: str) -> int:
    return min(max(int(typed), 1), _MOST_PAGES) if re.fullmatch(r"[0-9]{1,9}", typed) else 1


def _fault_in_period(since: str) -> str:
    try:
        if since:
            period.bound(since)
    except FleetmemError as error:
        return str(error)
    return ""


def _marked(text: str, query: str) -> Markup:
    words = sorted(set(re.findall(r"\w{3,40}", query)[:30]), key=len, reverse=True)
    pieces = re.split(rf"(?i)\b((?:{'|'.join(words)})\w*)", text) if words else [text]
    return Markup().join(
        Markup("<mark>{}</mark>").format(piece) if number % 2 else piece
        for number, piece in enumerate(pieces)
    )
