"""A real Prometheus and a real Caddy, with the configurations that the manual gives."""

import os
import re
import subprocess
from contextlib import ExitStack, suppress

import httpx
import pytest
from playwright.sync_api import expect

from tests.fleet.lab.cache import CHECKOUT
from tests.fleet.page import prepare
from tests.support.browser import launched
from tests.support.damage import damage_table
from tests.support.fleet import TOKEN, Aggregator, free_port, wait_until

pytestmark = pytest.mark.xdist_group("page")

NAME = "mem.example.org"
# Keeps Caddy on loopback, and out of this machine's trust store.
CADDY_OPTIONS = """{
    admin off
    skip_install_trust
    auto_https disable_redirects
    default_bind 127.0.0.1
    https_port %d
    servers {
        protocols h1 h2
    }
}
"""


def documented(language, served):
    manual = (CHECKOUT / "docs/status-page.md").read_text()
    (block,) = re.findall(rf"```{language}\n(.*?)```", manual, re.S)
    return block.replace("127.0.0.1:7780", served.web_address)


@pytest.fixture
def served(tmp_path):
    served = Aggregator(tmp_path)
    served.environ["FLEETMEM_WEB__URL"] = f"https://{NAME}"
    served.serve().run("verify")
    yield served
    served.stop()


@pytest.fixture
def start(tmp_path):
    def start(name, *arguments):
        if not prepare.program(name).exists():
            (pytest.fail if os.environ.get("CI") else pytest.skip)(prepare.FIRST)
        command, environ = [prepare.program(name), *arguments], {"HOME": str(tmp_path)}
        process = running.enter_context(subprocess.Popen(command, cwd=tmp_path, env=environ))
        running.callback(process.kill)

    with ExitStack() as running:
        yield start


def test_prometheus_scrapes_the_verdict_also_from_a_damaged_store(served, start, tmp_path):
    (tmp_path / "fleetmem-token").write_text(f"{TOKEN}\n")
    scraping = documented("yaml", served).replace("/etc/prometheus", str(tmp_path))
    (tmp_path / "prometheus.yml").write_text(f"global: {{scrape_interval: 1s}}\n{scraping}")
    address = f"127.0.0.1:{free_port()}"
    start("prometheus", f"--web.listen-address={address}")

    def values(query):
        with suppress(httpx.TransportError):
            url = f"http://{address}/api/v1/query"
            answer = httpx.get(url, params={"query": query}, trust_env=False)
            if answer.is_success:
                return [series["value"][1] for series in answer.json()["data"]["result"]]
        return None

    wait_until(lambda: values("fleetmem_ok") == ["1"])
    assert values('fleetmem_probe_ok{host="aggregator", probe="vault"}') == ["1"]
    damage_table(served.state / "aggregator/store.db", "probes")
    wait_until(lambda: values("fleetmem_ok") == ["0"])
    assert values("up") == ["1"]


def test_the_page_works_behind_caddy(served, start, tmp_path):
    port = free_port()
    (tmp_path / "Caddyfile").write_text(CADDY_OPTIONS % port + documented("caddyfile", served))
    start("caddy", "run")
    wait_until(lambda: list(tmp_path.rglob(f"{NAME}.json")), what="a certificate")
    to_loopback = f"--host-resolver-rules=MAP {NAME}:443 127.0.0.1:{port}"
    with launched("--no-proxy-server", to_loopback) as browser:
        page = browser.new_page(ignore_https_errors=True)  # Caddy's own authority signed it
        page.clock.install()
        page.goto(f"https://{NAME}/aggregator")
        page.get_by_label("Link or token").fill(served.run("page").stdout.strip())
        page.get_by_role("button").click()
        expect(page).to_have_url(f"https://{NAME}/aggregator")
        assert [cookie["secure"] for cookie in page.context.cookies()] == [True]

        page.get_by_role("link", name="Status").click()
        expect(page.locator("h1")).to_have_text("No host is enrolled yet")
        served.stop()
        page.clock.fast_forward(10_000)
        expect(page.locator("#offline")).to_contain_text("The aggregator does not answer.")
        expect(page.locator("h1")).to_have_text("Status unknown")
        served.serve()
        page.clock.fast_forward(10_000)
        expect(page.locator("h1")).to_have_text("No host is enrolled yet")
