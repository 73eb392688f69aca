"""Search, and which notes may be read."""

import re
from urllib.parse import quote
from zoneinfo import ZoneInfo

import pytest

from fleetmem.aggregator.api import operations
from fleetmem.aggregator.web import marking
from fleetmem.core.probe_result import fail
from tests.support import local
from tests.support.page import HOSTILE, enrol, record, write


def test_search_leads_to_the_session_and_on_to_obsidian(aggregator, look):
    header = local.session(title="Move Jellyfin & Caddy")
    local.push(aggregator, header, local.events("Put jellyfin on port 8920"))
    local.push(aggregator, local.session(title="Elsewhere"), local.events("jellyfin"), host="nas")
    found = look("/search", q="jellyfin", host="desk")
    assert "Elsewhere" not in found.words("results")
    assert found.all("mark")
    (link,) = [link for link in found.links if link.startswith("/notes/Sessions")]
    note = look(link)
    assert "Put jellyfin on port 8920" in note.words("note")
    assert "/notes/Hosts/desk.md" in note.links
    path = local.note_of(aggregator, header).relative_to(aggregator.vault.root)
    assert f"obsidian://open?vault=vault&file={quote(str(path), safe='')}" in note.links


def test_the_index_is_built_only_for_a_page_that_needs_it(aggregator, look, home):
    local.push(aggregator, local.session(), local.events("Hello"))
    for path in ("/", "/hosts/desk", "/search", "/notes/Hosts/desk.md", "/api/status", "/metrics"):
        look(path)
    assert not list(home.rglob("index.db"))
    look("/search", q="hello")
    assert list(home.rglob("index.db"))


@pytest.mark.parametrize("query", [{}, {"q": "errand"}])
def test_pages_of_results_leave_nothing_out(aggregator, look, query):
    for number in range(35):
        local.push(aggregator, local.session(title=f"Errand {number}"), publish=number == 34)
    first = look("/search", **query)
    (onward,) = [link["href"] for link in first.all("a") if link.get("rel") == "next"]
    links = [link for link in first.links + look(onward).links if "/Sessions/" in link]
    assert len(links) == len(set(links)) == 35


def test_odd_queries_get_an_answer(look):
    for typed in ('"', "a AND (", "\0", "*", "\\b[", "%" * 999):
        assert "Nothing matches" in look("/search", q=typed, page=typed, project=typed).text
    assert "soonish" in look("/search", 400, since="soonish").words("results")
    look("/search", page="9" * 9)


def test_the_users_other_folders_stay_private_until_one_is_opted_in(aggregator, look):
    vault = aggregator.vault.root
    write(vault, "Diary/Monday.md", "A quokka confession")
    write(vault, ".obsidian/app.json", "quokka")
    write(vault.parent, "outside.md", "quokka")
    write(vault, "Meta/links.md", "[[Diary/Monday]] [[Monday]] [up](../../outside.md)")
    (vault / "Meta/file.md").symlink_to(vault / "Diary/Monday.md")
    (vault / "Meta/folder").symlink_to(vault / "Diary")
    for path in (
        *("Diary", "Diary/Monday.md", "Meta/%2e%2e/Diary/Monday.md", "%2e%2e/outside.md"),
        *(
            ".obsidian/app.json",
            "Meta/file.md",
            "Meta/folder/Monday.md",
            f"{vault}/Diary/Monday.md",
        ),
        *("Meta/%00.md", "Meta/" + "x" * 300 + ".md", "Meta/links.md/below.md"),
    ):
        assert "quokka" not in look(f"/notes/{path}", 404).text
    assert "Diary" not in look("/notes/").text
    assert "Nothing matches" in look("/search", q="quokka").text
    assert not [link for link in look("/notes/Meta/links.md").links if "Monday" in link]

    desk = enrol(aggregator, "desk", folders=["Diary"])
    assert "confession" in look("/search", q="quokka").text
    assert look("/notes/Meta/links.md").links.count("/notes/Diary/Monday.md") == 2
    assert "confession" in look("/notes/Diary/Monday.md").text
    aggregator.hosts.revoke(desk)
    look("/notes/Diary/Monday.md", 404)
    assert "Nothing matches" in look("/search", q="quokka").text


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-8", "\r")])
def test_notes_as_people_save_them_can_be_read(aggregator, look, encoding, newline):
    lines = ["---", "title: 7", "tags: [a, b]", "---", "> [!tip] Café", "> Body", ""]
    write(aggregator.vault.root, "Meta/50% #1 ü?.md", newline.join(lines).encode(encoding))
    (link,) = [link for link in look("/notes/Meta").links if "50" in link]
    page = look(link)
    assert (page.words("note"), len(page.all("details"))) == ("Café Body", 1)
    assert "a, b" in page.text


def test_a_huge_note_says_that_it_was_cut(aggregator, look):
    write(aggregator.vault.root, "Meta/huge.txt", "word " * 100_000 + "ending")
    text = look("/notes/Meta/huge.txt").text
    assert ("too long" in text, "ending" in text) == (True, False)


def test_hostile_text_is_text_on_every_page(aggregator, look):
    desk = enrol(aggregator, "desk")
    for text in HOSTILE:
        ran = {"type": "command", "text": f"ssh desk reboot; {text}"}
        header = local.session(title=text, cwd=text, branch=text, model=text)
        local.push(aggregator, header, local.events(f"quokka {text}", ran))
    record(aggregator, desk, *(fail(text, text, text, text) for text in HOSTILE))
    write(aggregator.vault.root, "Meta/user-profile.md", "\n\n".join(HOSTILE))
    sessions = [link for link in look("/search").links if "/Sessions/" in link]
    pages = [look(path) for path in ("/", "/hosts/desk", "/aggregator", "/drawer", *sessions)]
    pages += [look(link) for link in look("/search", q="quokka script").links if "#match" in link]
    pages += [
        look("/logbook"),
        look("/memory"),
        look("/search", q="quokka"),
        look("/notes/Meta/session-history.md"),
    ]
    pages += [look("/search", q=text, agent=text) for text in HOSTILE]
    pages += [look("/drawer", prompt=text) for text in HOSTILE]
    for page in pages:
        assert [each["src"] for each in page.all("script")] == ["/static/live.js"]
        assert [each["src"] for each in page.all("img")] == ["/static/icon.svg"]
        assert not page.all("style") + page.all("iframe")
        assert not [name for _, each in page.elements for name in each if name.startswith("on")]
        assert not [link for link in page.links if link.startswith("javascript")]
    assert HOSTILE[0] in look("/search").words("results")


def test_a_fact_is_a_result_of_its_own_and_opens_at_its_line(aggregator, look):
    facts = [
        "The UPS lasts 12 minutes. ^m-aaaaaa\n  - cues: power cut",
        "The fan is loud. ^m-bbbbbb",
    ]
    write(aggregator.vault.root, "Meta/memory.md", "---\na: b\n---\n- " + "\n- ".join(facts[::-1]))
    for query in ("power cut", "how long does the UPS last"):
        found = look("/search", q=query)
        assert "The UPS lasts 12 minutes. Fact" in found.words("results")
        assert not re.search("fan|m-aaaaaa|cues", found.words("results"))
    (link,) = [link for link in found.links if "memory.md" in link]
    assert look(link).words("match") == "UPS"


@pytest.mark.parametrize(
    ("snippet", "shown"),
    [
        (
            "## Cause **The disk** is `full`, see [[Hosts/nas|nas]] ^m-3a9c1f",
            "Cause The disk is full, see nas",
        ),
        ("See [the docs](https://a.b/c) | a | |---|---|", "See the docs | a |"),
        (r"rm /var/log/*/a/* src/**/*.py \\nas __init__.py # why", None),
    ],
)
def test_a_snippet_loses_its_markdown_and_nothing_else(snippet, shown):
    assert marking.plain(snippet) == (shown or snippet)


@pytest.mark.parametrize("kind", ["prompt", "command"])
def test_what_was_typed_keeps_its_signs_in_a_snippet(aggregator, look, kind):
    typed = "echo `date` [[q]] | tee egret.log"
    said = ({"type": kind, "text": typed}, {"type": "reply", "text": "It is **done**."})
    local.push(aggregator, local.session(title="A job"), local.events(*said))
    assert f"{typed} It is done." in look("/search", q="tee").words("results")


@pytest.mark.parametrize(("written", "asked"), [("Café", "cafe"), ("cafe", "CAFÉ")])
def test_a_match_is_marked_whatever_its_accents(aggregator, look, written, asked):
    local.push(aggregator, local.session(title="A job"), local.events(f"İn the {written} now"))
    (link,) = [link for link in look("/search", q=asked).links if "/Sessions/" in link]
    assert look(link).words("match") == written


@pytest.mark.parametrize("path", ["/search", "/search?q=hello", "/logbook"])
def test_a_page_past_the_last_says_so(aggregator, look, path):
    local.push(aggregator, local.session(), local.events("Hello"))
    said = look(f"{path}{'&' if '?' in path else '?'}page=3").words("results")
    assert "ends before page 3" in said and "No session" not in said and "Nothing" not in said


def test_the_table_of_all_sessions_leads_to_the_pages_own_list(client):
    assert client.get("/notes/Sessions/Sessions.base").headers["location"] == "/search"


def test_what_was_done_to_a_machine_by_the_owners_days(aggregator, look):
    aggregator.logbook.zone = ZoneInfo("Pacific/Auckland")
    at = "2026-10-11T20:00:00Z"
    commands = ["ssh nas rm /tank/*/x", "ssh nas df", "ssh pi reboot"]
    ran = [{"type": "command", "text": text, "at": at, "failed": True} for text in commands]
    local.push(
        aggregator, local.session(started_at=at), local.events("Tidy the machines up.", *ran)
    )
    said = look("/logbook", machine="NAS.lan").words("results")
    assert "Monday 2026-10-12" in said and "09:00 ssh nas rm /tank/*/x failed" in said
    assert "df" not in said and "reboot" not in said
    assert "ssh nas df" in look("/logbook", machine="nas", all=1).text
    assert "no such change" in look("/logbook", since="2026-10-13").text
    found = look("/search", touched="nas")
    assert "2026-10-12" in found.words("results") and "/logbook?machine=nas" in found.links


def test_memory_shows_what_acts_and_what_waits(aggregator, look):
    enrol(aggregator, "nas")
    lines = [
        "Never wipe it.\n  - guard: `zfs destroy *`",
        "It is up.\n  - on: nas\n  - check: port:80",
    ]
    lines += ["Grafana listens on port 3000 on the NAS.", "The fan is loud."]
    for kept in (lines, lines[:-1]):
        write(aggregator.vault.root, "Meta/memory.md", "".join(f"- {line}\n" for line in kept))
        operations.dream(aggregator, {}, dry_run=False)
    page = look("/memory")
    assert "Never wipe it. Refuses zfs destroy *" in page.words("guards")
    assert "It is up. unknown port:80 on nas" in page.words("checks")
    assert "port:3000" in page.words("review") and "fleetmem review approve 1" in page.words(
        "review"
    )
    assert "The fan is loud." in page.words("recover") and "fleetmem recover " in page.words(
        "recover"
    )
