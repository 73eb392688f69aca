"""The status page in headless Chromium, on a real aggregator whose host sent hostile text."""

import json
import re
import shlex
import signal
import socket
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.support.browser import PATIENCE_MS, launched
from tests.support.damage import damage_table
from tests.support.fleet import TOKEN, Account, Aggregator
from tests.support.page import HOSTILE, write
from tests.support.recalling import QUORUM, QUORUM_PROMPT

pytestmark = pytest.mark.xdist_group("page")

WIDTHS = {"desktop": 1280, "phone": 360}
REFRESH_MS = 10_000
VERDICTS = ".badge, .strip, .score, .verdict:not(.calm)"
SET_HIDDEN = """hidden => {
    Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
    document.dispatchEvent(new Event("visibilitychange"));
}"""
TOO_WIDE = """[...document.querySelectorAll("html, .card")]
    .filter(box => box.scrollWidth > box.clientWidth).map(box => box.outerHTML.slice(0, 60))"""


@pytest.fixture(scope="module")
def chromium():
    with launched() as browser:
        yield browser


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    served = Aggregator(tmp_path_factory.mktemp("page")).serve()
    write(served.vault, "Meta/memory.md", f"- {QUORUM}\n")
    write(served.vault, "Meta/user-profile.md", "".join(f"- {text}\n" for text in HOSTILE))
    sessions = [
        {
            "agent": "codex",
            "id": f"session-{number}",
            "title": title[:200],  # a longer one is a loss to `import`
            "cwd": title,
            "events": [
                {"type": "prompt", "text": f"quokka {title}"},
                {"type": "command", "text": f"echo folded {title}"},
                {"type": "command", "text": title, "failed": True, "error": title},
                {"type": "reply", "text": "\n\n".join(HOSTILE)},
            ],
        }
        for number, title in enumerate(HOSTILE)
    ]
    desk = served.add_host("desk")
    desk.run("import", stdin="\n".join(map(json.dumps, sessions)))
    served.add_host("a-long-name-" * 5 + "end").sync()
    desk.run("install", "--agent", "claude-code")
    desk.sync()
    served.run("dream")
    yield served
    assert served.stop() == 0
    assert "Traceback" not in served.log.read_text()


@pytest.fixture
def open_page(chromium, served):
    """Opens a page. Afterwards, it must have asked only for our own routes, and met no error."""
    contexts, asked, trouble = [], [], []
    origin = f"http://{served.web_address}"

    def open_page(width=1280, path=f"/?token={TOKEN}", **options):
        viewport = {"width": width, "height": 800}
        contexts.append(chromium.new_context(base_url=origin, viewport=viewport, **options))
        page = contexts[-1].new_page()
        page.on("request", lambda request: asked.append(request.url))
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: (trouble.append(dialog), dialog.dismiss()))
        page.on("console", lambda said: "Policy" in said.text and trouble.append(said.text))
        page.clock.install()
        page.goto(path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not trouble
    assert not [url for url in asked if not url.startswith(f"{origin}/") or "/owned" in url]


def after_refreshes(page, locator, text):
    """Moves the page's clock on until its own timer has brought the text."""
    for _ in range(PATIENCE_MS // 500):
        page.clock.fast_forward(REFRESH_MS)
        page.wait_for_timeout(500)
        if text in locator.inner_text():
            return
    pytest.fail(f"{text!r} did not appear in {locator.inner_text()!r}")


@pytest.mark.parametrize("width", WIDTHS.values(), ids=WIDTHS)
def test_hostile_titles_are_text_and_every_page_fits(open_page, width):
    page = open_page(width)
    expect(page.get_by_role("heading", level=1)).to_have_text("All is well")
    page.get_by_role("link", name="Search").click()
    expect(page.get_by_role("link", name=HOSTILE[0], exact=True)).to_be_visible()
    sessions = [link.get_attribute("href") for link in page.locator("#results a.title").all()]
    assert len(sessions) == len(HOSTILE)
    others = ["/", "/hosts/desk", "/aggregator", "/search?q=quokka", "/drawer", "/notes/Sessions"]
    for path in [*others, "/nights/1", "/notes/Meta/session-history.md", sessions[0], sessions[-1]]:
        assert page.goto(path).ok
        assert page.title().endswith(" · fleetmem")
        expect(page.locator("main :is(script, img, iframe, style, [onload])")).to_have_count(0)
        assert not page.evaluate(TOO_WIDE), path


def test_signing_in_by_hand_and_reading_without_scripts(open_page, served):
    page = open_page(path="/aggregator?a=b#probes", java_script_enabled=False)
    page.get_by_label("Link or token").fill("wrong")
    page.get_by_role("button").click()
    expect(page.get_by_role("alert")).to_have_text("That is not the token.")
    page.get_by_label("Link or token").fill(served.run("page").stdout.strip())
    page.get_by_role("button").click()
    expect(page).to_have_url("/aggregator?a=b#probes")
    page.get_by_role("link", name="Search").click()
    page.get_by_role("searchbox").fill("quokka pixel javascript")
    page.get_by_role("button").click()
    page.locator("#results a.title").first.click()
    expect(page.get_by_text("echo folded")).to_be_visible()
    page.get_by_text("codex: 1 command").click()
    expect(page.get_by_text("echo folded")).to_be_hidden()
    obsidian = page.get_by_role("link", name="Open in Obsidian")
    expect(obsidian).to_have_attribute("href", re.compile(r"^obsidian://open\?vault=vault&file=S"))


def test_it_follows_the_systems_light_or_dark(open_page):
    page = open_page()

    def lightness(scheme, of):
        page.emulate_media(color_scheme=scheme)
        colour = page.evaluate(f"getComputedStyle(document.body).{of}")
        return sum(map(int, re.findall(r"\d+", colour))) / 3

    assert lightness("light", "backgroundColor") > 200 > 60 > lightness("light", "color")
    assert lightness("dark", "backgroundColor") < 60 < 200 < lightness("dark", "color")


def test_the_drawer_answers_as_one_types_and_keeps_what_is_typed(open_page):
    page = open_page()
    page.get_by_role("link", name="Drawer").click()
    page.get_by_label("Prompt").fill(QUORUM_PROMPT)
    expect(page.locator("#at-prompt")).to_contain_text(QUORUM)
    page.clock.fast_forward(3 * REFRESH_MS)
    page.keyboard.type(" Quick!")
    expect(page).to_have_url(re.compile("Quick"))
    page.reload()
    expect(page.get_by_label("Prompt")).to_have_value(f"{QUORUM_PROMPT} Quick!")
    page.locator("#at-prompt").get_by_role("link", name="Meta/memory").click()
    expect(page.locator("#note")).to_contain_text(QUORUM)


def test_a_fault_comes_and_goes_without_a_reload(open_page, served):
    page = open_page()
    assert TOKEN not in page.url + page.content()
    assert page.evaluate("document.cookie") == ""
    page.get_by_role("link", name="aggregator").first.focus()
    with socket.socket() as service:
        service.bind(("127.0.0.1", 0))
        port = service.getsockname()[1]
        probe = {"name": HOSTILE[0], "port": port, "address": "127.0.0.1"}
        served.call("hosts.change", name="desk", policy={"probes": [probe]})
        served.run("verify", expect=1)
        after_refreshes(page, page.locator("#verdict"), "Needs attention")
        expect(page.locator("#faults")).to_contain_text(f"desk · {HOSTILE[0]}")
        expect(page.locator("#faults .remedy")).to_be_visible()
        expect(page).to_have_title("Needs attention · fleetmem")
        service.listen()
        served.run("verify")
    served.call("hosts.change", name="desk", policy={"probes": []})
    after_refreshes(page, page.locator("#verdict"), "All is well")
    assert page.evaluate("document.activeElement.textContent") == "aggregator"


@contextmanager
def hanging(served):
    served.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        served.process.send_signal(signal.SIGCONT)


def assert_no_verdict(page):
    """At once: waiting would let the page's own timers run."""
    assert page.title() == "Status unknown · fleetmem"
    assert page.locator(VERDICTS).count() == 0
    assert "All is well" not in page.content()


@pytest.mark.parametrize("path", ["/", "/hosts/desk"])
def test_no_verdict_outlasts_a_hang_by_twenty_seconds(open_page, served, path):
    page = open_page()
    page.goto(path)
    title = page.title()
    with hanging(served):
        page.clock.run_for(20_000)
        assert_no_verdict(page)
        expect(page.locator("#offline")).to_contain_text("The aggregator does not answer.")
    after_refreshes(page, page.locator("head title"), title)
    expect(page.locator(".badge").first).to_be_visible()
    expect(page.locator("#offline")).to_be_hidden()


def test_a_tab_that_wakes_or_is_returned_to_has_no_verdict_until_it_is_answered(open_page, served):
    page = open_page()
    page.evaluate(SET_HIDDEN, True)  # a headless browser hides no tab
    assert page.title() == "Status · fleetmem"
    page.clock.fast_forward("01:00:00")
    with hanging(served):
        page.evaluate(SET_HIDDEN, False)
        assert_no_verdict(page)
    expect(page).to_have_title("All is well · fleetmem")
    with hanging(served):
        page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', {persisted: true}))")
        assert_no_verdict(page)


def test_signed_out_there_is_no_verdict(open_page):
    page = open_page()
    page.context.clear_cookies()
    after_refreshes(page, page.locator("#offline"), "You are signed out.")
    assert_no_verdict(page)


def test_an_open_page_leads_from_no_host_to_well_and_tells_of_damage(chromium, tmp_path):
    served = Aggregator(tmp_path).serve()
    try:
        assert "No host is enrolled yet." in served.run("verify").stdout.splitlines()[-1]
        page, desk = chromium.new_page(), Account(tmp_path / "desk")
        page.clock.install()
        page.goto(f"http://{served.web_address}/?token={TOKEN}")

        def commands():
            shown = " && ".join(page.locator("#next-step code").all_inner_texts())
            return [shlex.split(command)[1:] for command in shown.split(" && ")]

        join, add, sync = commands()
        typed = {"NAME": "desk", "KEY": desk.run(*join).stdout.strip()}
        served.run(*(typed.get(word, word) for word in add))
        desk.run(*sync)
        assert "No agent is wired yet." in served.run("verify").stdout.splitlines()[-1]
        assert "No agent is wired" in desk.run("doctor").stdout.splitlines()[-1]
        after_refreshes(page, page.locator("h1"), "No agent is wired yet")
        assert page.request.get(f"http://{served.web_address}/api/status").json()["ok"] is True
        (desk.home / ".claude").mkdir()
        for command in commands():
            desk.run(*command)
        after_refreshes(page, page.locator("h1"), "All is well")

        damage_table(served.state / "aggregator/store.db", "dream_cycles")
        after_refreshes(page, page.locator("#verdict"), "is damaged")
        assert page.locator(".badge").count() == 0
        page.close()
    finally:
        served.stop()


def test_the_demo_prints_a_link_to_a_lab_in_good_order(chromium, home, tmp_path):
    user = Account(home)
    user.environ["TMPDIR"] = str(tmp_path)
    ports = ("--ssh-listen", "127.0.0.1:0", "--web-listen", "127.0.0.1:0")
    with user.start("up", "--demo", *ports) as up, chromium.new_page() as page:
        try:
            link = next(line for line in up.stdout if "status page" in line).split()[-1]
            page.goto(link)
            expect(page.get_by_role("heading", level=1)).to_have_text("All is well")
            expect(page.locator("#night")).to_contain_text("Cycle #1")
            expect(page.locator("#benchmark")).to_contain_text(re.compile(r"(\d+) of \1 passed"))
        finally:
            up.terminate()
        assert link.partition("token=")[2] not in up.stderr.read()
