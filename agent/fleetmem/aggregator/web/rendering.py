"""Templates, and the words and links that they share. Every value is escaped."""

import time
from contextvars import ContextVar
from datetime import datetime, tzinfo
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from starlette.responses import HTMLResponse

from fleetmem import __version__
from fleetmem.aggregator.logbook.book import local_time
from fleetmem.core import durations, times
from fleetmem.core.plurals import counted
from fleetmem.core.session import shorten

ZONE: ContextVar[tzinfo | None] = ContextVar("zone", default=None)  # the owner's, for each request


def render(template: str, status: int = 200, /, **values: object) -> HTMLResponse:
    page = _environment.get_template(template).render(values)
    return HTMLResponse(page.encode(errors="replace"), status)  # a note may hold invalid bytes


def note_url(path: str) -> str:
    return "/notes/" + quote(path, errors="replace")


def url(path: str, **query: object) -> str:
    given = {name: value for name, value in query.items() if value}
    return f"{path}?{urlencode(given, errors='replace')}" if given else path


def ago(at: str | None, never: str = "never") -> str:
    at = times.normalize(at)
    if at is None:
        return never
    age = time.time() - times.to_seconds(at)
    words = f"{durations.spoken(age)} ago" if age >= 5 else "just now"
    if age < -durations.MINUTE:  # a host's clock is ahead
        words = f"in {durations.spoken(-age)}"
    return Markup('<time datetime="{}" title="{}">{}</time>').format(at, moment(at), words)


def moment(at: str) -> str:
    return f"{local(at):%Y-%m-%d %H:%M}"


def local(at: str) -> datetime:
    return local_time(at, ZONE.get())


def zone_name() -> str:
    return str(ZONE.get() or datetime.now().astimezone().tzname())


def with_code(text: str) -> Markup:
    """Remedies put their commands between backticks."""
    parts = text.split("`")
    if len(parts) % 2 == 0:
        return Markup.escape(text)
    return Markup().join(
        Markup("<code>{}</code>").format(part) if number % 2 else part
        for number, part in enumerate(parts)
    )


_environment = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.globals.update(url=url, version=__version__, zone_name=zone_name)
_environment.filters.update(
    ago=ago,
    counted=counted,
    local=local,
    moment=moment,
    note_url=note_url,
    number="{:,}".format,
    shorten=shorten,
    with_code=with_code,
)
