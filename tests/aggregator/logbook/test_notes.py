"""The logbook in the vault: each machine's notes and each day's."""

from contextlib import contextmanager
from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from fleetmem.aggregator import app, settings
from fleetmem.aggregator.api import hosts, operations
from fleetmem.aggregator.memory.nightly_writer import NightlyWriter
from fleetmem.aggregator.probes import history
from fleetmem.aggregator.publish import publisher
from fleetmem.core.index import listings
from fleetmem.core.notes import logbook_note
from fleetmem.core.notes.guard import release
from fleetmem.core.probe_result import fail
from tests.support.fleet import files_holding
from tests.support.local import events, push, session
from tests.support.page import record
from tests.support.probing import enrol

WIPE = "ssh nas 'rm -rf /tank/*/cache/* \\\n  && zfs destroy tank/__old__'"
MONTH = "Sessions/Logbook/2026-10/nas 2026-10.md"


def ran(text, at="2026-10-11T09:45:00Z", **flags):
    return {"type": "command", "text": text, "at": at, "failed": False, **flags}


def listed(aggregator, *names, **which):
    return operations.list_changes(aggregator, names=names, **which)


@contextmanager
def opened_in(zone, folder):
    with app.opened(settings.load({"vault": folder / "vault", "dream": {"zone": zone}})) as opened:
        publisher.open_vault(opened)
        publisher.publish_all(opened)
        yield opened


PIECES = [
    "```",
    "`",
    "\n",
    "\r",
    "> ",
    "*",
    "\\",
    "<%",
    "\u200b",
    "=",
    " ",
    "\t",
    "[!x]",
    "e\u0301",
]
PIECES += ["<!-- fleetmem:end -->", "**09:00:00**", "```bash", "## 2020-01-01 · UTC+00:00", "\0"]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=12).map("".join)


@given(st.lists(st.tuples(TEXTS, st.booleans(), st.none() | st.booleans()), min_size=1, max_size=4))
def test_any_command_reads_back_character_for_character(commands):
    moment = datetime.fromisoformat("2026-10-12T01:30:05+05:30")
    who = ("desk", "codex", "a `b`")
    entries = [
        logbook_note.Entry(
            "nas", "2026-10-11T20:00:05Z", text, failed, *who, is_change, "Why *?", "T", "a/b.md"
        )
        for text, is_change, failed in commands
    ]
    paragraphs = logbook_note.session([(moment, entry) for entry in entries], level=3)
    note = "\n\n".join([f"## {logbook_note.day_heading(moment)}", *paragraphs]) + "\n"
    assert list(logbook_note.read("nas", note)) == entries
    shown = [token.content for token in MarkdownIt().parse(note) if token.type == "fence"]
    assert [release(code[:-1]) for code in shown] == [text for text, _, _ in commands]


def test_changes_are_listed_and_looks_are_a_flag_away(aggregator):
    header = session()
    specs = [ran("ssh nas df"), ran(WIPE), ran("ssh nas reboot", failed=True), ran("make test")]
    never = [ran("ssh nas halt", refused=True), ran("ssh nas poweroff", inherited=True)]
    push(aggregator, header, events("Free some space.", *specs, *never))
    last, first = listed(aggregator, "nas")
    assert (last["command"], last["failed"]) == ("ssh nas reboot", True)
    assert (
        first.items()
        >= {
            "machine": "nas",
            "at": "2026-10-11T09:45:00Z",
            "command": WIPE,
            "failed": False,
            "host": "desk",
            "agent": "claude-code",
            "session_id": header["id"],
            "asked": "Free some space.",
        }.items()
    )
    assert len(listed(aggregator, with_looks=True)) == 3
    assert listed(aggregator, since="2026-10-12") == listed(aggregator, "desk") == []
    note = aggregator.vault.read("Hosts/nas.md")
    assert WIPE in note and "not enrolled" in note and "ssh nas df" not in note
    assert f"2 changes and 1 look ([[{MONTH[:-3]}|" in note


def test_a_busy_session_pushes_nothing_off_without_a_word(aggregator):
    push(aggregator, session(), events(ran(WIPE, at="2026-10-04T09:00:00Z")))
    busy = [ran(f"ssh nas touch {number} {'x' * 400}") for number in range(300)]
    push(aggregator, session(), events(*busy))
    note = aggregator.vault.read("Hosts/nas.md")
    assert WIPE in note and "288 earlier changes of this session: [[" in note
    assert aggregator.vault.exists(MONTH.replace(".md", " part 2.md"))
    assert [each["command"] for each in listed(aggregator, "nas")][::-1] == [
        WIPE,
        *(event["text"] for event in busy),
    ]


def test_an_address_joins_the_host_that_it_turns_out_to_be(aggregator):
    push(aggregator, session(), events(ran("ssh 10.0.0.9 reboot"), ran("ssh nas.lan halt")))
    assert aggregator.vault.exists("Hosts/10.0.0.9.md")
    enrol(aggregator, "nas")
    hosts.change(aggregator, "nas", {"aliases": ["10.0.0.9"]})
    assert [each["machine"] for each in listed(aggregator)] == ["nas", "nas"]
    hosts.rename(aggregator, "nas", "store")
    assert aggregator.vault.names_in("Hosts") == ["desk.md", "store.md"]
    assert len(listed(aggregator, "store")) == 2


def test_a_mistyped_name_gets_no_note_but_a_host_keeps_the_attempt(aggregator):
    enrol(aggregator, "nas")
    error = "ssh: Could not resolve hostname {}: Name or service not known"
    tries = [ran(f"ssh {n} halt", failed=True, error=error.format(n)) for n in ("nass", "nas")]
    push(aggregator, session(), events(*tries))
    assert aggregator.vault.names_in("Hosts") == ["desk.md", "nas.md"]
    assert [each["command"] for each in listed(aggregator)] == ["ssh nas halt"]


def test_a_former_name_stays_until_another_host_takes_it(aggregator):
    enrol(aggregator, "nas")
    hosts.rename(aggregator, "nas", "store")
    hosts.rename(aggregator, "store", "tank")
    assert {"nas", "store"} < set(hosts.machines(aggregator)["tank"])
    enrol(aggregator, "store")
    assert "store" not in hosts.machines(aggregator)["tank"]


def test_a_forgotten_session_leaves_the_logbook(aggregator, tmp_path):
    header = session(title="The okapi job")
    push(aggregator, header, events("Stop the okapi.", ran("ssh okapi halt")))
    assert listed(aggregator)
    operations.forget_by_id(aggregator, header["id"])
    assert listed(aggregator) == files_holding("okapi", tmp_path) == []


def test_a_remark_in_the_note_is_kept_and_searched_but_the_commands_are_not(aggregator):
    header = session()
    push(aggregator, header, events("Free some space.", ran(WIPE), ran("ssh nas df")))
    path = aggregator.vault.root / MONTH
    path.write_text(path.read_text().replace("Asked:", "This was a mistake.\n\nAsked:"))
    push(aggregator, header, events(ran("ssh nas reboot"), first=3))
    assert listings.remarks(path.read_text().partition("\n---\n")[2]).split() == [
        *("This", "was", "a", "mistake.")
    ]
    assert len(listed(aggregator)) == 2


def test_a_day_is_the_users_and_the_agent_log_links_to_it(tmp_path):
    late = "2026-10-11T22:30:00Z"
    with opened_in("Europe/Helsinki", tmp_path) as aggregator:
        header = session(title="Free some space", started_at=late, updated_at=late)
        push(aggregator, header, events(ran(WIPE, at=late)))
        NightlyWriter(aggregator).add("fact", "The pool is named tank.", day="2026-10-12")
        publisher.publish_all(aggregator)
        day = aggregator.vault.read("Sessions/Logbook/2026-10/Lab 2026-10-12.md")
        for told in (
            "### [[Hosts/nas|nas]]",
            "**01:30:00**",
            WIPE,
            "- Free some space (",
            "- The pool",
        ):
            assert told in day
        assert "## 2026-10-12\n[[Sessions/Logbook/2026-10/Lab 2026-10-12|" in aggregator.vault.read(
            "Meta/agent-log.md"
        )
    with opened_in("America/Denver", tmp_path) as aggregator:
        assert WIPE in aggregator.vault.read("Sessions/Logbook/2026-10/Lab 2026-10-11.md")
        assert WIPE not in aggregator.vault.read("Sessions/Logbook/2026-10/Lab 2026-10-12.md")
        assert listed(aggregator)[0]["at"] == late


def test_tidying_up_does_not_hide_the_change_that_names_what_broke(aggregator):
    nas, stop = enrol(aggregator, "nas"), "ssh nas systemctl stop jellyfin"
    tidying = [ran(f"ssh nas rm log{number}") for number in range(5)]
    push(aggregator, session(), events("Quieten the media server.", "yes", ran(stop), *tidying))
    record(aggregator, nas, fail("jellyfin", "It is down.", "", ""))
    (broken,) = history.of_host(aggregator, nas).probes
    named = [change.text.split("`")[1] for change in broken.changes]
    assert named == ["ssh nas rm log4", "ssh nas rm log3", stop]
    assert listed(aggregator)[0]["asked"] == "Quieten the media server. → yes"


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kathmandu", "America/St_Johns", "America/Havana"])
def test_a_day_begins_at_its_very_minute(zone, tmp_path):
    with opened_in(zone, tmp_path) as aggregator:
        for minutes in range(3 * 24 * 60):  # over the end of summer time
            at = f"{(datetime(2026, 10, 31) + timedelta(minutes=minutes)).isoformat()}Z"
            assert aggregator.logbook.day_of(at) == str(aggregator.logbook.local(at).date())
