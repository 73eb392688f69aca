"""Stands before every route: a known host, a reading method and the token, in that order."""

import hmac
import html
import re
from base64 import b64encode
from hashlib import sha256
from urllib.parse import parse_qs, quote, unquote

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fleetmem.aggregator.settings import WebSettings
from fleetmem.aggregator.web import access
from fleetmem.core.addresses import split_address
from fleetmem.core.durations import DAY
from fleetmem.core.errors import FleetmemError

_COOKIE_SECONDS = 365 * DAY
# Browsers take // and /\ for the start of another host's name.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")
_UNKNOWN_HOST = (
    "This page does not answer to that host name.\n"
    "If the name is yours, put it in the aggregator's setting web.url or web.hosts.\n"
)

# Inline, because the style sheet needs the token like everything else.
_SIGN_IN_STYLE = (
    ":root{color-scheme:light dark;font:16px/1.5 system-ui,sans-serif}"
    "body{max-width:26rem;margin:18vh auto;padding:0 1.25rem}form{display:flex;gap:.5rem}"
    "input,button{font:inherit;padding:.5rem .8rem;border:1px solid #8888;border-radius:.5rem}"
    "input{flex:1;min-width:0}button{background:#4f46e5;color:#fff}"
)
# The form has no action, so that the browser keeps the address's fragment.
_SIGN_IN = f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Sign in · fleetmem</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><style>{_SIGN_IN_STYLE}</style>
<h1>Sign in to fleetmem</h1><!--problem-->
<p>Run <code>fleetmem page</code> on the aggregator and open its link, or paste the link here.</p>
<form><input name="token" type="password" aria-label="Link or token" required autofocus>
<input name="next" type="hidden" value="<!--next-->"><button>Sign in</button></form></html>
"""
_WRONG_TOKEN = '<p role="alert"><strong>That is not the token.</strong></p>'

_STYLE_DIGEST = b64encode(sha256(_SIGN_IN_STYLE.encode()).digest()).decode()
_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; script-src 'self'; style-src 'self' 'sha256-{_STYLE_DIGEST}'; "
        "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",  # or what is scrubbed would live on in browsers' caches
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}


class Guard:
    def __init__(self, app: ASGIApp, settings: WebSettings, token: bytes) -> None:
        self._app, self._settings, self._token = app, settings, token
        # A digest fits in a cookie, whatever the token's length and letters.
        self._cookie = hmac.new(token, b"fleetmem status page", sha256).hexdigest()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answering = self._own_answer(Request(scope)) or self._app
        await answering(scope, receive, send_with_headers)

    def _own_answer(self, request: Request) -> Response | None:
        """None lets the request through."""
        try:
            name, port = split_address(request.headers.get("host", ""))
        except FleetmemError:
            return PlainTextResponse(_UNKNOWN_HOST, 400)
        if not access.answers_to(self._settings, name):
            return PlainTextResponse(_UNKNOWN_HOST, 400)
        if request.method not in ("GET", "HEAD"):
            return PlainTextResponse("This page is read-only.\n", 405, {"Allow": "GET, HEAD"})
        # Browsers share cookies between ports, and one machine may run several aggregators.
        cookie_name, path = f"fleetmem-{port or 'page'}", request.scope["path"]
        query = parse_qs(request.scope["query_string"].decode("latin-1"), encoding="latin-1")
        if "token" in query and (path == "/" or "next" in query):
            return self._sign_in(request, query, cookie_name, name)
        if path == "/healthz" or self._has_token(request, cookie_name):
            return None
        return _refusal(request, _asked_for(request))

    def _sign_in(
        self, request: Request, query: dict[str, list[str]], cookie_name: str, host: str
    ) -> Response:
        offered, destination = query["token"][0], _own_path(query.get("next", ["/"])[0])
        in_link = unquote(offered.split("?token=", 1)[-1], encoding="latin-1")
        if not (_is_same(offered, self._token) or _is_same(in_link, self._token)):
            return _refusal(request, destination, _WRONG_TOKEN)
        settings = self._settings
        is_https = host.lower() == settings.public_name and str(settings.url).startswith("https:")
        response = RedirectResponse(destination, 303)
        response.set_cookie(
            cookie_name, self._cookie, _COOKIE_SECONDS, secure=is_https, httponly=True
        )
        return response

    def _has_token(self, request: Request, cookie_name: str) -> bool:
        scheme, _, offered = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and _is_same(offered, self._token):
            return True
        return _is_same(request.cookies.get(cookie_name, ""), self._cookie.encode())


def _is_same(offered: str, secret: bytes) -> bool:
    """`offered` holds the request's bytes, one to a character."""
    return hmac.compare_digest(offered.encode("latin-1", "replace").strip(), secret)


def _asked_for(request: Request) -> str:
    fields = request.scope["query_string"].decode("latin-1").split("&")
    query = "&".join(field for field in fields if not field.startswith("token="))
    return _own_path(quote(request.scope["path"], errors="replace") + (query and f"?{query}"))


def _own_path(address: str) -> str:
    return address if _OWN_PATH.fullmatch(address) else "/"


def _refusal(request: Request, destination: str, problem: str = "") -> Response:
    challenge = {"WWW-Authenticate": 'Bearer realm="fleetmem"'}
    if "text/html" in request.headers.get("accept", ""):
        page = _SIGN_IN.replace("<!--problem-->", problem)
        return HTMLResponse(page.replace("<!--next-->", html.escape(destination)), 401, challenge)
    advice = "Send the token as a bearer header. `fleetmem page` prints a link that holds it.\n"
    return PlainTextResponse(advice, 401, challenge)
