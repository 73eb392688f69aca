"""The verdict is never better than the truth, and a night can be read long after."""

import re
from types import SimpleNamespace

import pytest

from fleetmem.aggregator import nightly
from fleetmem.aggregator.api import evaluation, operations
from fleetmem.aggregator.dream import status
from fleetmem.aggregator.memory import pruning, recovery
from fleetmem.aggregator.memory.nightly_writer import NightlyWriter
from fleetmem.aggregator.probes.of_aggregator import listener
from fleetmem.core.probe_result import ok
from tests.support.damage import damage_table
from tests.support.dreaming import CLEAN, FACT, FIXED, JOURNAL, MEMORY, Nights, answer, fact
from tests.support.page import Document, write
from tests.support.scripted_model import ScriptedModel

OLD = "Jellyfin listens on port 8096."


@pytest.fixture
def nights(aggregator, monkeypatch):
    """With a fact of ours that a probe watches. This aggregator has no listener to probe."""
    monkeypatch.setattr(listener, "judge", lambda *_: ok(listener.NAME, "It is not needed."))
    with ScriptedModel(lambda _: answer()) as model:
        nights = Nights(aggregator, model)
        nights.configure()
        NightlyWriter(aggregator).add("fact", OLD, category="project_fact", day="2026-01-01")
        probe = {"id": "port", "query": "jellyfin port", "target_file": None, "prohibited": []}
        evaluation.add(aggregator, probe | {"expected_all": ["8096"]})
        nights.run(answer())
        yield nights


def is_ok(client):
    is_ok = client.get("/api/status").json()["ok"]
    assert f"\nfleetmem_ok {is_ok:.1f}\n" in client.get("/metrics").text
    return is_ok


@pytest.mark.fix("of_aggregator.evaluation")
def test_a_regression_leads_the_page_until_its_fix_is_run(nights, aggregator, look, client):
    assert is_ok(client)
    nights.add(*CLEAN)
    nights.run(answer(facts=[fact(replaces=nights.id_of(OLD))]))
    evaluation.run(aggregator, save=True)
    nights.add("Where do egrets nest?", {"type": "reply", "text": "Egrets nest in the old oak."})
    nights.run(answer(facts=[fact("Egrets nest in the old oak.", [2], "nest in the old oak")]))
    assert "Egrets nest in the old oak." in nights.texts
    page = look("/")
    assert page.words("verdict").startswith("Memory has regressed")
    assert not is_ok(client)
    assert "regressed" in look("/nights/2").words("night")
    assert re.findall(r"Run fleetmem dream undo (\d+)\.", page.words("faults")) == ["2"]

    operations.undo_dream(aggregator, 2)
    assert is_ok(client)
    assert "Regressed" not in look("/").words("benchmark")
    assert "undone" in look("/nights/2").words("night")


def test_the_fix_undoes_a_later_night_that_replaced_the_wrong_fact(nights, aggregator, look):
    nights.add(*CLEAN)
    nights.run(answer(facts=[fact(replaces=nights.id_of(OLD))]))
    said = "Jellyfin now listens on port 8930."
    nights.add("Move it again.", {"type": "edit", "path": "a"}, {"type": "reply", "text": said})
    again = fact(FACT.replace("8920", "8930"), quote=said, replaces=nights.id_of(FACT))
    nights.run(answer(facts=[again]))
    cycles = re.findall(r"fleetmem dream undo (\d+)", look("/").words("faults"))
    assert cycles == ["3", "2"]
    for number in cycles:
        operations.undo_dream(aggregator, int(number))
    assert nights.texts == [OLD]


def test_a_night_is_not_blamed_for_a_persons_edit(nights, aggregator, look, client):
    nights.save_by_hand(MEMORY, nights.note(MEMORY).replace("8096", "9000"))
    nights.add(*CLEAN)
    report = nights.run(answer(facts=[fact("The port is now 8920.")]))
    assert "The port is now 8920." in nights.texts
    assert report["regression"] == "REGRESSED: port"
    fix = look("/").words("faults")
    assert "undo" not in fix and "Then run fleetmem eval --save." in fix

    nights.save_by_hand(MEMORY, nights.note(MEMORY).replace("9000", "8096"))
    evaluation.run(aggregator, save=True)
    assert is_ok(client)


def test_a_night_keeps_its_page_after_the_journal_has_rolled_over(aggregator, look, monkeypatch):
    nights = Nights(aggregator, SimpleNamespace(url=""))
    nightly.run(aggregator, aggregator.settings.dream)
    write(aggregator.vault.root, "Meta/dream-journal until 2020-01-01.md", "## Dream Cycle #2\n")
    write(aggregator.vault.root, JOURNAL, nights.note(JOURNAL) + f"- {'.' * 420_000}\n")
    header = nights.add(*FIXED, title="Media stack")
    nightly.run(aggregator, aggregator.settings.dream)
    assert "/nights/2" in look("/").links
    write(aggregator.vault.root, JOURNAL, nights.note(JOURNAL) + "\n# Mine\nA word.\n")
    monkeypatch.setitem(pruning._ROLL_OVER_BYTES, JOURNAL, 1000)
    nightly.run(aggregator, aggregator.settings.dream)
    assert "Cycle #2" not in nights.note(JOURNAL)

    page = look("/nights/2")
    assert page.words("learned").count("Media stack (desk, claude-code): steps 1 to") == 1
    assert "docker compose up -d" in page.words("learned")
    assert "Verify:" in page.words("steps") and "word" not in page.words("steps")
    (session,) = [link for link in page.links if link.startswith("/notes/Sessions/")]
    assert "Start the media stack." in look(session).text
    assert {"/nights/1", "/nights/3"} <= set(page.links)
    assert "Nothing new." in look("/nights/3").words("learned")
    look(f"/nights/{10**30}", 404)

    operations.forget_by_id(aggregator, header["id"])
    assert "docker" not in look("/nights/2").text


def test_after_a_crash_the_panel_shows_the_cycle_that_was_cut_short(aggregator, look):
    nightly.run(aggregator, aggregator.settings.dream)
    status.begin(aggregator.store, aggregator.vault, "heuristic")
    panel = look("/").words("night")
    assert "cut short Cycle #2 Began" in panel
    assert "#1" not in panel and "Sessions read" not in panel
    assert "cut short" in look("/nights/2").words("night")


def test_the_benchmark_says_why_it_has_no_score(aggregator, look):
    nightly.run(aggregator, aggregator.settings.dream)
    for said in (look("/").words("benchmark"), look("/aggregator").words("probes")):
        assert "fleetmem eval add" in said and "1 of 1" not in said
    aggregator.vault.root.rename(aggregator.vault.root.with_name("unmounted"))
    assert "the vault, which is not there" in look("/").words("benchmark")
    assert "the vault, which is not there" in look("/nights/1").words("learned")


def test_what_review_and_recover_hold_is_counted(nights, aggregator, look, client):
    assert "held" not in look("/").texts
    nights.add(*FIXED)
    nights.run(engine="heuristic", review=True)
    (aggregator.vault.root / MEMORY).unlink()
    operations.verify(aggregator)
    page, held = look("/"), client.get("/api/status").json()["held"]
    assert held["recover"] == len(recovery.listed(aggregator, None)) > 0
    assert f"1 proposal to review {held['recover']} that can be recovered" in page.words("held")
    assert {"/memory#review", "/memory#recover"} <= set(page.links)


@pytest.mark.parametrize("table", ["probes", "dream_cycles"])
def test_a_damaged_store_is_a_verdict_and_no_error(nights, aggregator, look, client, table):
    whole = client.get("/api/status").json()
    damage_table(aggregator.store.path, table)
    assert not is_ok(client)
    assert client.get("/api/status").json().keys() == whole.keys()
    verdict = look("/").words("verdict")
    assert "is damaged" in verdict and "fleetmem restore" in verdict


@pytest.mark.parametrize(
    ("asked", "reached"),
    [
        ("/search?q=a%26b+%22%3E&host=desk", "/search?q=a%26b+%22%3E&host=desk"),
        ("/notes/Meta/my%20caf%C3%A9%3F.md", "/notes/Meta/my%20caf%C3%A9%3F.md"),
        ("/search?token=wrong&q=x", "/search?q=x"),
        ("http://127.0.0.1:7780//elsewhere.example/", "/"),
    ],
)
def test_signing_in_takes_the_link_and_leads_to_where_one_was_going(visitor, asked, reached):
    browser = visitor(token="a b&ç")
    form = Document(browser.get(asked, headers={"Accept": "text/html"}).text)
    link = " http://127.0.0.1:7780/?token=a%20b%26%C3%A7 "
    fields = {"token": link, "next": form.all("input")[1]["value"]}
    assert browser.get("/drawer", params=fields | {"token": f"{link}x"}).status_code == 401
    assert browser.get("/drawer", params=fields).headers["location"] == reached


def test_signing_in_leads_to_no_other_site(visitor):
    browser = visitor(token="t")
    for address in ("//a.example", "/\\a.example", "/\t/a.example", "https://a.example", "/\r\nX"):
        assert browser.get("/", params={"token": "t", "next": address}).headers["location"] == "/"
