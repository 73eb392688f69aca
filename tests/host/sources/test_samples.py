"""Stores written by the real programs give exactly what was typed, said and run."""

import json

import pytest

from tests.support.reading import read
from tests.support.stores import SAMPLE_NAMES, copy_sample

# Stated in expected.json, but not in the store.
NO_EXIT_CODES = "older/claude-code-1.0.128"
NO_CWD = "older/gemini-cli-0.12.0"


def without_injections(texts):
    """The collector drops our own text, which a Gemini stop hook leaves as a plain prompt."""
    return [text for text in texts if not text.startswith("<fleetmem>")]


def check_failures(name, session, wanted, inherited):
    events = [e for e in session.events if e.get("inherited", False) == inherited]
    failures = [event for event in events if event.get("failed")]
    commands = session.texts("command", inherited)
    assert len(failures) == len(wanted)
    for event, failure in zip(failures, wanted):
        assert failure["error_contains"] in event["error"]
        assert "MARK-" not in event["error"]
        if "command" not in failure:
            assert event["path"] == failure["path"]
            continue
        assert (event["type"], event["text"]) == ("command", failure["command"])
        assert event.get("exit_code") == (None if name == NO_EXIT_CODES else failure["exit_code"])
        assert commands[commands.index(event["text"]) + 1] == failure["followed_by"]


@pytest.mark.parametrize("name", SAMPLE_NAMES)
def test_sample_reads_as_expected(name, home):
    expected = copy_sample(name, home)
    reading = read(home)

    assert reading.problems == {}
    assert set(reading.sessions) == {wanted["id"] for wanted in expected["sessions"]}
    for wanted in expected["sessions"]:
        session = reading.sessions[wanted["id"]]
        for field in ("kind", "parent_id", "title"):
            assert session.header.get(field) == wanted[field], field
        assert session.cwd_at_first_event == (None if name == NO_CWD else wanted["cwd"])
        assert without_injections(session.texts("prompt")) == wanted["user_prompts"]
        assert session.texts("reply") == wanted["assistant_replies"]
        check_failures(name, session, wanted["failing_tool_calls"], inherited=False)

        copies = not (expected["agent"] == "codex" and wanted["kind"] == "fork")
        copied = wanted if copies else {}
        assert session.texts("prompt", True) == copied.get("inherited_user_prompts", [])
        assert session.texts("reply", True) == copied.get("inherited_assistant_replies", [])
        check_failures(name, session, copied.get("inherited_failing_tool_calls", []), True)

        briefed = [*wanted.get("inline_subagents", []), wanted]
        assert session.texts("task") == [
            one["task_prompt"] for one in briefed if "task_prompt" in one
        ]
        if "result" in wanted:
            assert session.texts("result") == [wanted["result"]]
        if "compaction_summary" in wanted:
            (summary,) = session.texts("summary")
            assert wanted["compaction_summary"] in summary
        if "successful_commands" in wanted:
            worked = [text for text, failed, _ in session.outcomes() if failed is False]
            assert worked == wanted["successful_commands"]
        assert set(session.texts("slash_command")) <= set(wanted.get("slash_commands", []))
        assert session.texts("user_command") == wanted.get("user_shell_commands", [])
        assert "MARK-" not in str(without_injections(e.get("text", "") for e in session.events))


@pytest.mark.parametrize("name", SAMPLE_NAMES)
def test_an_idle_store_is_neither_changed_nor_read_again(name, home):
    copy_sample(name, home)
    before = {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}

    assert read(home).sync().units_read == []
    assert all(path.read_bytes() == content for path, content in before.items())


@pytest.mark.parametrize("name", SAMPLE_NAMES)
def test_cursors_and_keys_hold_no_conversation_text(name, home):
    copy_sample(name, home)
    reading = read(home)
    sessions = reading.sessions.values()
    kept = json.dumps([reading.cursors, [list(s.by_key) for s in sessions]], ensure_ascii=False)

    said = [e.get("text", "") for s in sessions for e in s.events if e["type"] != "tool"]
    said += [session.header.get("title") or "" for session in sessions]
    assert [text for text in said if text and text[:20] in kept] == []
