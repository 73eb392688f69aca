"""One night: how it went, what it learned, and from which sessions."""

from functools import partial

from markupsafe import Markup
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from fleetmem.aggregator.dream import journal, journal_entry, status
from fleetmem.aggregator.evaluation import status as evaluation_status
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.web import markdown
from fleetmem.aggregator.web.rendering import render
from fleetmem.aggregator.web.shared_notes import SharedNotes


def respond(aggregator: Aggregator, request: Request) -> Response:
    store, vault, number = aggregator.store, aggregator.vault, request.path_params["number"]
    numbers = store.column("SELECT number FROM dream_cycles ORDER BY number")
    if number not in numbers:
        raise HTTPException(404, f"There is no cycle #{number}.")
    library, has_vault = SharedNotes(aggregator), vault.is_available()
    entry = journal_entry.find(aggregator, number, library.read) if has_vault else None

    def to_html(lines: list[str]) -> Markup:
        return markdown.to_html("\n".join(lines), partial(library.resolve, origin=journal.PATH))

    return render(
        "cycle.html",
        cycle=dict(store.rows("SELECT * FROM dream_cycles WHERE number = ?", number)[0]),
        is_running=status.is_running(aggregator, number),
        benchmark=evaluation_status.current(store, vault),
        before=max((other for other in numbers if other < number), default=None),
        after=min((other for other in numbers if other > number), default=None),
        has_vault=has_vault,
        entry=entry,
        to_html=to_html,
    )
