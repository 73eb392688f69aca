import time

import pytest

from fleetmem.core import times
from fleetmem.core.index import NoteIndex
from fleetmem.core.notes import properties
from fleetmem.host.recall import decide
from fleetmem.host.recall.packet import Asker
from fleetmem.host.settings import Settings
from tests.support.indexed_notes import said, session_notes
from tests.support.recalling import bullets

PROJECT = "repo_homelab__" + "1" * 16
NAMESAKE = "repo_homelab__" + "2" * 16
NOW = times.to_seconds("2026-10-12T12:00:00Z")
ASKER = Asker("laptop", "codex", PROJECT, "mine")

TASKS = """## Objective
Serve everything through caddy.

## Goal: TLS
- [x] Install caddy ^t-1
- [ ] Renew the certificate ^t-2
    - It expires in May.
- [/] Move jellyfin (@claude-code on desk) ^t-3
"""
JOURNAL = """## 2026-10-12 09:00 UTC · claude-code on desk

Caddy is up; jellyfin is untested.

**Next steps**
- Test from the TV

## 2026-10-01 09:00 UTC · codex on desk

An older entry.
"""
STATE = """# State of codex

## laptop
- **Focus:** the reverse proxy
- **Last run:** 2026-10-12T09:00:00Z

### Milestones
- 2026-10-12: fourth
- 2026-10-11: third
- 2026-10-10: second
- 2026-10-09: first

## nas
- **Focus:** long forgotten
- **Last run:** 2026-01-01T09:00:00Z

### Reminders
- Replace disk three
"""
BY_HAND = """---
last-run: 2026-10-11
---
# Claude

## Current focus
Moving the photos
to immich.

## Reminders
- Buy a UPS
  - a small one
- [x] Buy cables

## Scratch
- of no use to others
"""


@pytest.fixture
def start(tmp_path):
    """The packet for some notes, with no host's files involved."""

    def packet(notes, asker=ASKER, **settings):
        with NoteIndex(tmp_path / f"{time.time_ns()}.db") as index:
            for path, text in notes.items():
                index.update(path, text)
            return decide.at_start(index, notes.get, asker, Settings(**settings), now=NOW)

    return packet


def project_notes(**texts):
    notes = {"index": properties.update("", {"fleetmem_type": "project"}), **texts}
    return {
        f"Projects/homelab/{name}.md": properties.update(text, {"project_id": PROJECT})
        for name, text in notes.items()
    }


def session(name, updated_at, project=PROJECT, **values):
    talk = said(f"request of {name}", f"reply of {name}")
    return dict(session_notes(name, talk, project_id=project, updated_at=updated_at, **values))


def texts(packet, section):
    return [entry.text for entry in packet.entries if entry.section == section]


def test_an_empty_memory_says_nothing(start):
    assert start({}).text == ""
    assert start({"Meta/memory.md": bullets("A fact for the whole fleet.")}).text == ""


def test_the_packet_says_where_the_project_stands_and_why(start):
    memory = "## Decisions\n" + bullets("Caddy, not nginx.") + "## Risks\n- One disk only.\n"
    packet = start(project_notes(tasks=TASKS, journal=JOURNAL, memory=memory))
    assert texts(packet, "Objective") == ["Serve everything through caddy."]
    assert texts(packet, "Open tasks") == [
        "Move jellyfin",
        "Renew the certificate: It expires in May.",
    ]
    assert "(t-3, doing, claude-code on desk, goal: TLS)" in packet.text
    assert texts(packet, "Last wrap-up") == [
        "Caddy is up; jellyfin is untested.",
        "Next: Test from the TV",
    ]
    assert texts(packet, "Decisions") == ["Caddy, not nginx."]
    assert texts(packet, "Project facts") == ["One disk only."]
    assert all(entry.reason and entry.path for entry in packet.entries)


def test_a_project_begun_offline_is_found_without_its_index_note(start):
    notes = project_notes(tasks=TASKS)
    del notes["Projects/homelab/index.md"]
    assert "Serve everything" in start(notes).text
    assert start(notes, ASKER._replace(project=NAMESAKE)).text == ""


def test_the_last_session_and_the_active_ones_are_those_of_others_in_this_project(start):
    packet = start(
        {
            **session("old", "2026-10-10T12:00:00", hosts=["nas"]),
            **session("last", "2026-10-12T11:55:00", agent="claude-code"),
            **session("mine", "2026-10-12T11:59:00", hosts=["laptop"]),
            **session("helper", "2026-10-12T11:58:00", session_kind="subagent"),
            **session("foreign", "2026-10-12T11:59:00", project=NAMESAKE),
        }
    )
    (left_off,) = texts(packet, "Where this project was left off")
    assert "request of last" in left_off and "reply of last" in left_off
    (active,) = texts(packet, "Also active in this project")
    assert active.startswith("claude-code on desk, 5 minutes ago")


def test_a_project_set_by_name_gets_nothing_of_a_repository_of_that_name(start):
    notes = session("last", "2026-10-12T11:55:00")
    assert start(notes, ASKER._replace(project="homelab")).text == ""


def test_the_state_is_the_agents_own_and_the_gist_of_the_others(start):
    packet = start({"Meta/states/codex.md": STATE, "Meta/states/claude.md": BY_HAND})
    assert [entry.line for entry in packet.entries] == [
        "- Focus: the reverse proxy (codex on laptop)",
        "- Current focus: Moving the photos to immich. (claude-code)",
        "- Reminders: Buy a UPS a small one (claude-code)",
        "- Reminders: Replace disk three (codex on nas)",
        "- Milestones: 2026-10-12: fourth (codex on laptop)",
        "- Milestones: 2026-10-11: third (codex on laptop)",
        "- Milestones: 2026-10-10: second (codex on laptop)",
    ]


def test_a_profile_in_prose_is_given_too(start):
    profile = "# Me\n\nI run a small lab\nin the attic.\n\n- Uses fish.\n- Hates YAML.\n"
    assert texts(start({"Meta/user-profile.md": profile}), "The user") == [
        "I run a small lab in the attic.",
        "Uses fish.",
        "Hates YAML.",
    ]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n- ", "\n* ").replace("\n  - ", "\n\t* "),
        str.rstrip,
    ],
    ids=["bom", "crlf", "stars and tabs", "no last newline"],
)
def test_notes_as_people_save_them_give_the_same_packet(start, saved):
    notes = {
        **project_notes(tasks=TASKS, journal=JOURNAL),
        "Meta/states/codex.md": STATE,
        "Meta/states/claude.md": BY_HAND,
        "Meta/user-profile.md": "# Me\nI run a lab.\n\n- Uses fish.\n",
    }
    assert start({path: saved(text) for path, text in notes.items()}).text == start(notes).text


def test_no_long_section_crowds_out_the_others(start):
    tasks = f"## Objective\n{'Long. ' * 2000}\n\n" + "".join(
        f"- [ ] Task {n}\n" for n in range(300)
    )
    notes = project_notes(tasks=tasks, journal=JOURNAL, memory=bullets("One disk only."))
    packet = start({**notes, "Meta/user-profile.md": "- Uses fish.\n"}, start_budget_tokens=500)
    assert len(packet.text.encode()) <= 2000
    for wanted in ("the rest is in Projects/homelab/tasks.md", "Task 0", "Caddy is up", "fish"):
        assert wanted in packet.text
    assert packet.left_out == 300 - len(texts(packet, "Open tasks"))
