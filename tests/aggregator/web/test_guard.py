"""Who gets in: only the token's holder, under a known name, and only to read."""

import stat
from pathlib import Path

import httpx
import pytest

from fleetmem.aggregator import settings
from fleetmem.aggregator.dream import status
from fleetmem.aggregator.web import access
from fleetmem.aggregator.web.app import PAGES
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import aggregator_path
from tests.support import local
from tests.support.fleet import files_holding, modification_times
from tests.support.page import enrol

ROUTES = [
    route.replace("{name}", "desk").replace("{path:path}", "Hosts/desk.md") for route in PAGES
]
ROUTES = [route.replace("{number:int}", "1") for route in ROUTES]
ROUTES.append("/static/base.css")


@pytest.fixture
def filled(aggregator):
    enrol(aggregator, "desk")
    status.begin(aggregator.store, aggregator.vault, "heuristic")
    local.push(aggregator, local.session(title="A private matter"), local.events("Hello"))


def test_every_route_but_the_health_check_needs_the_token(filled, visitor):
    stranger = visitor(token="right")
    assert stranger.get("/healthz").status_code == 200
    wrong = [
        {},
        {"Accept": "text/html"},
        {"Authorization": "Bearer"},
        {"Authorization": "Bearer righ"},
        {"Authorization": "Bearer rïght".encode()},
        {"Authorization": "Basic right"},
        {"Cookie": "fleetmem-7780="},
    ]
    for route in [*ROUTES, "/nowhere", "/healthz/../search", "/search?token=right"]:
        for headers in wrong:
            response = stranger.get(route, headers=headers)
            assert (response.status_code, "private" in response.text) == (401, False), route
    for route in ROUTES:
        assert stranger.get(route, headers={"Authorization": "bearer right"}).status_code == 200


@pytest.mark.parametrize("token", ["x", "a b&c=d#e%41+;,", "pässwörd-✓", "long" * 2000])
def test_the_link_signs_in_and_leaves_the_token_behind(aggregator, visitor, token):
    browser = visitor(token=token)
    aggregator.store.set("listening", {"web": "0.0.0.0:7780"})
    link = access.sign_in_link(aggregator.store, aggregator.settings)
    assert link.startswith("http://127.0.0.1:7780/?token=")
    assert browser.get(link + "x").status_code == 401
    assert not browser.cookies

    response = browser.get(link)
    assert (response.status_code, response.headers["location"]) == (303, "/")
    assert "HttpOnly" in response.headers["set-cookie"]
    assert "SameSite=lax" in response.headers["set-cookie"]
    assert browser.get("/").status_code == 200
    bearer = {"Authorization": f"Bearer {token}".encode()}
    assert visitor(token=token).get("/", headers=bearer).status_code == 200

    after_a_change = visitor(token="another")
    after_a_change.cookies = browser.cookies
    assert after_a_change.get("/").status_code == 401


def test_a_token_is_made_once_and_kept_private(aggregator):
    path = Path(aggregator_path("web-token"))
    made = access.token(aggregator.store, aggregator.settings)
    assert len(made) >= 32
    assert access.token(aggregator.store, aggregator.settings) == made
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    path.write_bytes(b"\xef\xbb\xbftyped by hand\r\n")
    assert access.token(aggregator.store, aggregator.settings) == b"typed by hand"


def test_an_empty_token_opens_nothing(visitor):
    Path(aggregator_path("web-token")).write_text("\n")
    stranger = visitor(token=" ")
    assert stranger.get("/?token=%20").status_code == 401
    assert stranger.get("/", headers={"Authorization": "Bearer "}).status_code == 401


@pytest.mark.parametrize(
    ("web", "host", "status"),
    [
        ({}, "localhost:9000", 200),
        ({}, "[::1]:7780", 200),
        ({}, "rebound.example:7780", 400),
        ({}, "127.0.0.1.rebound.example", 400),
        ({}, "localhost@rebound.example", 400),
        ({}, "192.0.2.7", 400),
        ({}, "", 400),
        ({"listen": "0.0.0.0:7780"}, "192.0.2.7:7780", 200),
        ({"listen": "0.0.0.0:7780"}, "rebound.example", 400),
        ({"url": "https://Mem.example/"}, "MEM.example", 200),
        ({"url": "https://mem.example"}, "x.mem.example", 400),
        ({"hosts": ["NAS.lan"]}, "nas.lan.:7780", 200),
    ],
)
def test_an_unknown_host_is_refused_even_with_the_token(visitor, web, host, status):
    headers = {"Host": host, "Authorization": "Bearer t", "X-Forwarded-Host": "localhost"}
    client = visitor(token="t", **web)
    assert client.get("/api/status", headers=headers).status_code == status
    assert client.get("/healthz", headers=headers).status_code == status


def test_behind_https_the_link_is_public_and_the_cookie_secure(aggregator, visitor):
    browser = visitor(token="t", url="https://mem.example")
    aggregator.store.set("listening", {"web": "127.0.0.1:7780"})
    assert (
        access.sign_in_link(aggregator.store, aggregator.settings) == "https://mem.example/?token=t"
    )
    assert "Secure" in browser.get("https://mem.example/?token=t").headers["set-cookie"]
    assert "Secure" not in browser.get("/?token=t").headers["set-cookie"]


@pytest.mark.parametrize("url", ["nas.lan:7780", "ftp://nas", "http://nas/mem", "http://a b"])
def test_a_url_that_cannot_work_is_named(url):
    with pytest.raises(FleetmemError, match=r"web\.url"):
        settings.load({"web": {"url": url}})


def test_it_listens_on_loopback_by_default():
    assert settings.load().web.listen == "127.0.0.1:7780"


def test_it_grants_other_sites_nothing_and_changes_nothing(filled, aggregator, client):
    before = modification_times(aggregator.vault.root)
    asking = {"Origin": "https://site.example", "Access-Control-Request-Method": "GET"}
    for route in [*ROUTES, "/healthz"]:
        for method in ("GET", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"):
            response = client.request(method, route, headers=asking)
            assert response.status_code == (200 if method == "GET" else 405)
            assert not [name for name in response.headers if name.startswith("access-control")]
            policy = response.headers["content-security-policy"]
            assert "default-src 'none'" in policy
            assert "unsafe" not in policy
    assert modification_times(aggregator.vault.root) == before


def test_page_prints_only_a_working_link_and_the_log_never_has_the_token(stopped):
    del stopped.environ["FLEETMEM_WEB__TOKEN"]
    link = stopped.serve().run("page").stdout
    token = (stopped.state / "aggregator/web-token").read_text().strip()
    assert link == f"http://{stopped.web_address}/?token={token}\n"
    with httpx.Client(follow_redirects=True, trust_env=False) as browser:
        response = browser.get(link.strip())
    assert (response.status_code, str(response.url)) == (200, f"http://{stopped.web_address}/")
    stopped.stop()
    assert files_holding(token, stopped.folder) == [stopped.state / "aggregator/web-token"]
    refused = stopped.run("page", expect=1)
    assert (refused.stdout, "not running" in refused.stderr) == ("", True)
