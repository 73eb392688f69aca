import json
import uuid

import pytest

from tests.support.reading import read
from tests.support.stores import CWD, START, ClaudeSession, append_lines


def continuation(home, original, rewrite_ids):
    later = ClaudeSession(home, start=START + 100)
    for record in map(json.loads, original.path.read_text().splitlines()):
        append_lines(later.path, {**record, "sessionId": later.id} if rewrite_ids else record)
    later.last_uuid = original.last_uuid
    return later


@pytest.mark.parametrize("rewrite_ids", [False, True])
def test_a_continuation_owns_only_what_it_added(home, rewrite_ids):
    original = ClaudeSession(home).prompt("one").reply("first")
    reading = read(home)
    later = continuation(home, original, rewrite_ids).prompt("two").reply("second")

    for sessions in (reading.sync().sessions, read(home).sessions):
        assert sessions[original.id].texts("prompt") == ["one"]
        assert sessions[later.id].texts("prompt") == ["two"]
        assert sessions[later.id].texts("prompt", inherited=True) == ["one"]
        assert sessions[later.id].header["parent_id"] == original.id


def test_different_texts_under_one_id_all_survive(home):
    """Every reply here has the same message id and call id, and the sessions share a record id."""
    shared = str(uuid.uuid4())
    for name in "ab":
        session = ClaudeSession(home, name).prompt(f"ask {name}", uuid=shared)
        session.reply(f"{name}1").command("good").reply(f"{name}2").command("bad", "no", 1)

    for name, session in read(home).sessions.items():
        assert session.texts("prompt") == [f"ask {name}"]
        assert session.texts("reply") == [f"{name}1", f"{name}2"]
        assert session.outcomes() == [("good", False, None), ("bad", True, 1)]


@pytest.mark.parametrize(
    ("stored", "extra", "events"),
    [
        ("<system-reminder>x</system-reminder>\nFix it", {}, [("prompt", "Fix it")]),
        ("<ide_opened_file>a.py</ide_opened_file>Why?", {}, [("prompt", "Why?")]),
        ("<div> is <system-reminder> safe?", {}, [("prompt", "<div> is <system-reminder> safe?")]),
        ([{"type": "image"}, {"type": "text", "text": "See"}], {}, [("prompt", "See")]),
        ("Stop hook feedback: ?", {"promptSource": "typed"}, [("prompt", "Stop hook feedback: ?")]),
        ("<bash-input>ls</bash-input>", {}, [("user_command", "ls")]),
        ("<command-name>/model</command-name>", {}, [("slash_command", "/model")]),
        ("[Request interrupted by user for tool use]", {}, []),
        ("<task-notification>done</task-notification>", {}, []),
        ("<local-command-stdout>ok</local-command-stdout>", {}, []),
        ("An expanded skill", {"isMeta": True}, []),
    ],
)
def test_only_what_a_person_typed_is_a_prompt(home, stored, extra, events):
    ClaudeSession(home).reply("hello").prompt(stored, **extra)
    assert [(e["type"], e["text"]) for e in read(home).only.events[1:]] == events


def test_a_prompt_typed_while_the_agent_works_is_kept(home):
    session = ClaudeSession(home).prompt("one")
    queued = {"type": "queued_command", "prompt": "two"}
    append_lines(session.path, {"type": "attachment", "uuid": "q", "attachment": queued})
    assert read(home).only.texts("prompt") == ["one", "two"]


def test_parallel_results_find_their_calls_in_a_later_read(home):
    session = ClaudeSession(home).prompt("go")
    session.call("Bash", {"command": "a"}, "1").call("Bash", {"command": "b"}, "2")
    reading = read(home)
    session.result("Exit code 3\nno", True, "2").result("fine", False, "1")
    assert reading.sync().only.outcomes() == [("a", False, None), ("b", True, 3)]


def test_a_session_keeps_the_folder_that_it_began_in(home):
    ClaudeSession(home).prompt("one").prompt("two", cwd="/tmp")
    assert read(home).only.header["cwd"] == CWD
