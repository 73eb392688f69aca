"""Search, as `fleetmem search --meaning` does it. With nothing asked, the latest sessions."""

from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import Response

from fleetmem.aggregator.archive.model import Session
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.vault import subjects
from fleetmem.aggregator.web import activity, listing, logbook, marking
from fleetmem.aggregator.web.listing import PER_PAGE
from fleetmem.aggregator.web.markdown import MATCH
from fleetmem.aggregator.web.rendering import note_url, render, url
from fleetmem.aggregator.web.shared_notes import SharedNotes
from fleetmem.core.errors import FleetmemError
from fleetmem.core.index import Hit, NoteIndex, nearness
from fleetmem.core.memory.item import Item

_FILTERS = {
    "host": "Ran on",
    "touched": "Reached",
    "agent": "Agent",
    "project": "Project",
    "since": "Since",
}
_MORE_ITEMS = 4  # of one note


class Result(NamedTuple):
    hit: Hit
    link: str
    snippet: str
    session: Session | None = None
    item: Item | None = None


def respond(aggregator: Aggregator, request: Request) -> Response:
    query, page = request.query_params.get("q", "").strip(), listing.page_number(request)
    filters = {name: request.query_params.get(name, "") for name in _FILTERS}
    skip, hits, results, sessions = (page - 1) * PER_PAGE, [], [], []
    notices: list[str] = []
    problem = listing.fault_in_period(filters["since"])
    if not (query or any(filters.values())):
        sessions = activity.latest(aggregator, PER_PAGE + 1, skip)
    elif not problem:
        given = {name: value for name, value in filters.items() if value}
        near, notices = _nearest(aggregator, query) if query else ([], [])
        with aggregator.index.current() as index:
            limit, read = skip + PER_PAGE + 1, SharedNotes(aggregator).read
            hits = index.search(query, limit=limit, read=read, near=near, **given)[skip:]
            results = [
                r for hit in hits[:PER_PAGE] for r in _results(aggregator, index, hit, query)
            ]
    return render(
        "search.html",
        400 if problem else 200,
        query=query,
        filters=filters,
        labels=_FILTERS,
        choices=_choices(aggregator),
        problem=problem,
        notices=notices,
        results=results,
        sessions=sessions[:PER_PAGE],
        page=page,
        has_more=len(hits or sessions) > PER_PAGE,
        marked=marking.Marker(query),
    )


def _results(aggregator: Aggregator, index: NoteIndex, hit: Hit, query: str) -> list[Result]:
    """A note of facts gives one for each of its items that match."""
    if best := hit.item_id and index.item(hit.item_id):
        others = (i for i in index.items(keyword=query) if i.path == hit.path and i.id != best.id)
        found = [best, *list(others)[:_MORE_ITEMS]]
        return [
            Result(hit, _link(hit.path, query, line=i.first_line), i.text, item=i) for i in found
        ]
    kind, key = subjects.split(aggregator.notes.subject_at(hit.path) or "")
    session = aggregator.archive.get(key) if kind == "session" else None
    link = _link(hit.path, query, at=hit.offset) if query else note_url(hit.path)
    typed, rest = hit.snippet[: hit.verbatim], hit.snippet[hit.verbatim :]
    return [Result(hit, link, f"{typed} {marking.plain(rest)}".strip(), session)]


def _link(path: str, query: str, **place: int) -> str:
    return f"{url(note_url(path), q=query, **place)}#{MATCH}"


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
        "touched": logbook.machine_names(aggregator),
        "agent": {agent: agent for agent in agents},
        "project": activity.project_names(aggregator.projects),
        "since": listing.PERIODS,
    }
