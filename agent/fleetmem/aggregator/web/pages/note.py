"""Reading: a session or any other shared note, or the list of a folder."""

import re
from functools import partial

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from fleetmem.aggregator.publish import base_file
from fleetmem.aggregator.service import Aggregator
from fleetmem.aggregator.web import contents, markdown
from fleetmem.aggregator.web.marking import Marker
from fleetmem.aggregator.web.rendering import moment, render
from fleetmem.aggregator.web.shared_notes import SharedNotes
from fleetmem.core import times
from fleetmem.core.notes import properties

_SHOWN_CHARS = 400_000  # a part of a session is far shorter
_OUR_BOOKKEEPING = (
    "fleetmem_",
    "session_note",
    "project_id",
    "title",
    "session_outcome",
    "session_resume",
    "part",
)


def respond(aggregator: Aggregator, request: Request) -> Response:
    aggregator.vault.require()
    library, path = SharedNotes(aggregator), request.path_params["path"].rstrip("/")
    text = library.read(path)
    if text is None:
        return _folder(library, path)
    if path == base_file.path(aggregator.vault):  # a table of all sessions, as Obsidian shows it
        return RedirectResponse("/search", 303)
    is_markdown = path.lower().endswith(".md")
    found = properties.read(text) if is_markdown else {}
    body = properties.split(text)[1] if is_markdown else text
    shown = body[:_SHOWN_CHARS]
    resolve = partial(library.resolve, origin=path)
    is_listing = found.get("fleetmem_type") in (
        "table",
        "host",
        "project",
    )  # its tables need the room
    is_session = found.get("fleetmem_type") == "session"
    marker, line = _match(request, text, body)
    return render(
        "note.html",
        path=path,
        title=found.get("title") or path.rpartition("/")[2].removesuffix(".md"),
        is_session=is_session,
        contents=contents.of(aggregator, library, path, is_session),
        properties={
            name: _shown(name, value)
            for name, value in found.items()
            if value is not None and not name.startswith(_OUR_BOOKKEEPING) and not is_listing
        },
        html=markdown.to_html(shown, resolve, marker, line) if is_markdown else None,
        text=shown,
        is_cut=len(body) > _SHOWN_CHARS,
        obsidian_url=library.obsidian_url(path),
    )


def _match(request: Request, text: str, body: str) -> tuple[Marker | None, int]:
    """What a search's result asks to have marked, and the line of the body to go to."""
    asked, front = request.query_params, text[: len(text) - len(body)]
    if "q" not in asked:
        return None, 0
    marker = Marker(asked["q"])
    at, line = (
        int(n) if re.fullmatch(r"[0-9]{1,9}", n := asked.get(name, "")) else 0
        for name in ("at", "line")
    )
    if line:
        return marker, line - 1 - front.count("\n")
    return marker, body.count("\n", 0, marker.place_near(body, max(at - len(front), 0)))


def _folder(library: SharedNotes, path: str) -> Response:
    folders, names = library.listing(path)
    if path and not (folders or names):
        raise HTTPException(404, "There is no such note among those that fleetmem shares.")
    return render(
        "folder.html", path=path, folders=folders, names=names, obsidian_url=library.obsidian_url()
    )


def _shown(name: str, value: properties.Value) -> object:
    if name.endswith("_at") and (at := times.normalize(str(value))):
        return moment(at)
    return ", ".join(map(str, value)) if isinstance(value, list) else value
