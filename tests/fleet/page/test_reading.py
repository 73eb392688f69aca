"""Finding and reading in headless Chromium, at a desktop's width and a phone's."""

import json

import pytest
from playwright.sync_api import expect

from fleetmem.core import times
from tests.support.browser import launched
from tests.support.fleet import TOKEN, Aggregator

pytestmark = pytest.mark.xdist_group("reading")

SIGNS = r"Logs go to /var/log/*/archive/* on \\nas\media, says __init__.py"
ERROR = "quokka: checksum mismatch in block 77"
TURNS = 40


def long_session():
    """Two parts, with an error folded away deep in the second."""
    events = []
    for turn in range(1, TURNS + 1):
        events += [{"type": "prompt", "text": f"Turn {turn} of the job."}]
        if turn == TURNS - 2:
            error = "noise\n" * 60 + ERROR
            events += [{"type": "command", "text": "verify-pool", "failed": True, "error": error}]
        events += [{"type": "reply", "text": "It goes on and on. " * 250}]
    return {"agent": "codex", "id": "long", "title": "The long job", "events": events}


def errand(number):
    command = {"type": "command", "text": f"ssh nas rm /tank/*/{number}", "at": times.now()}
    events = [{"type": "prompt", "text": f"Errand {number}. {SIGNS}"}, command]
    return {"agent": "codex", "id": f"errand-{number}", "events": events}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    served = Aggregator(tmp_path_factory.mktemp("reading")).serve()
    desk, sessions = served.add_host("desk"), [long_session(), *map(errand, range(28))]
    desk.run("import", stdin="\n".join(map(json.dumps, sessions)))
    desk.run("add-note", SIGNS)
    yield served
    assert served.stop() == 0
    assert "Traceback" not in served.log.read_text()


@pytest.fixture(scope="module", params=[1280, 360])
def page(request, served):
    with launched() as browser:
        viewport = {"width": request.param, "height": 800}
        page = browser.new_page(base_url=f"http://{served.web_address}", viewport=viewport)
        page.goto(f"/?token={TOKEN}")
        yield page


def test_a_result_opens_at_its_match_with_the_fold_open(page):
    page.goto("/search")
    page.keyboard.type(ERROR)
    expect(page.locator("#results h2")).to_have_text("Best matches")
    page.locator("#results a.title").first.click()
    expect(page.locator("mark#match")).to_have_text(ERROR)
    expect(page.locator("mark#match")).to_be_in_viewport()
    expect(page.get_by_text("Part 2 of 2").first).to_be_visible()


def test_a_long_session_leads_on_and_lists_its_prompts(page):
    page.goto("/search")
    page.get_by_role("link", name="The long job").click()
    expect(page.get_by_text("Part 1 of 2").last).to_be_visible()
    expect(page.locator("#prompts li")).to_have_count(TURNS)
    page.get_by_role("link", name="Next part").last.click()
    page.locator("#prompts").get_by_role("link", name="Turn 7 of").click()
    expect(page.locator("#note").get_by_text("Turn 7 of the job.")).to_be_in_viewport()


@pytest.mark.parametrize("path", ["/search", "/search?q=errand"])
def test_back_returns_to_the_same_place(page, path):
    page.goto(path)
    result = page.locator("#results a.title").nth(20)
    result.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    result.click()
    expect(page.locator("#note")).to_be_visible()
    page.evaluate("history.back()")
    expect(result).to_be_in_viewport()
    assert page.evaluate("scrollY") == place > 0


def test_signs_read_as_they_were_typed(page):
    page.goto("/notes/Meta/memory.md")
    expect(page.locator("#note")).to_contain_text(SIGNS)
    page.goto("/notes/Meta/session-history.md")
    page.get_by_role("link", name=f"Errand 3. {SIGNS}"[:60]).click()
    expect(page.locator("#note h1")).to_contain_text(SIGNS)
    expect(page.locator("#prompt-1 + p")).to_contain_text(SIGNS)


def test_what_was_done_to_the_nas_last_week(page):
    page.goto("/search")
    page.get_by_label("Reached").select_option("nas")
    page.get_by_label("Since").select_option("7d")
    page.wait_for_url("**since=7d*")
    page.get_by_role("link", name="The logbook of nas").click()
    expect(page.locator(".command")).to_have_count(28)
    expect(page.get_by_text("ssh nas rm /tank/*/27")).to_be_attached()
    for path in (page.url, "/memory", "/notes/Meta/session-history.md", "/notes/Hosts/nas.md"):
        page.goto(path)
        boxes = "html, .card" + ", table" * (page.viewport_size["width"] > 1000)
        is_wide = "boxes => boxes.some(box => box.scrollWidth > box.clientWidth)"
        assert not page.locator(boxes).evaluate_all(is_wide), path
