"""Cursor's hooks, with payloads as its documentation gives them."""

import json
import subprocess

import pytest

from fleetmem.host.integrations import hooks
from fleetmem.host.integrations.contract import Failure
from fleetmem.host.recall import health, recall_log
from tests.support.recalling import (
    PROGRAM,
    QUORUM,
    QUORUM_PROMPT,
    bullets,
    call_hook,
    mark_synced,
    program_environ,
    put,
    put_project,
)

PORT = "Jellyfin listens on port 8920 behind caddy."
NO_QUORUM = "cluster not ready - no quorum?"
SHELL = {"tool_name": "Shell", "tool_input": {"command": "ssh heron pvecm status"}}
WORKED = {
    **SHELL,
    "tool_input": {"command": "ls"},
    "tool_output": '{"exitCode": 0, "stdout": "ok"}',
}


@pytest.fixture
def base(workspace, project):
    put("Meta/lessons.md", bullets(QUORUM, prefix="lesson"))
    put_project(project, memory=bullets(PORT, prefix="project"))
    mark_synced()
    return {"conversation_id": "c1", "cursor_version": "3.1", "workspace_roots": [workspace]}


@pytest.mark.parametrize(
    ("fields", "failure"),
    [
        ({"tool_output": '{"exitCode": 2, "stdout": "a", "stderr": "b"}'}, ("a\nb", 2)),
        ({"tool_output": {"exitCode": 1, "output": "a"}}, ("a", 1)),
        ({"error_message": "Command failed with exit code 127: no ssh"}, ("no ssh", 127)),
        ({"error_message": "Timed out", "failure_type": "timeout"}, ("Timed out", None)),
        (WORKED, None),
        ({"tool_output": "error: text of an older build, with no status"}, None),
        ({"error_message": "Rejected", "failure_type": "permission_denied"}, None),
        ({"error_message": "Aborted", "is_interrupt": True}, None),
        ({"error_message": "No such file", "tool_name": "Read"}, None),
    ],
)
def test_only_a_command_that_ran_and_failed_is_a_failure(fields, failure):
    event = "postToolUseFailure" if "error_message" in fields else "postToolUse"
    call = hooks.parse("cursor-cli", event, {**SHELL, **fields})
    assert call.failure == (failure and Failure("ssh heron pvecm status", *failure))


def test_a_failed_command_brings_what_is_known_once(base):
    failed = {**base, **SHELL, "tool_output": json.dumps({"exitCode": 2, "stderr": NO_QUORUM})}
    assert call_hook("postToolUse", "cursor-cli", **base, **WORKED) == ""
    assert QUORUM in call_hook("postToolUse", "cursor-cli", **failed)
    assert call_hook("postToolUseFailure", "cursor-cli", **failed) == ""


def test_a_prompt_takes_no_text_so_nothing_is_logged_as_given(base):
    assert call_hook("beforeSubmitPrompt", "cursor-cli", **base, prompt=QUORUM_PROMPT) == ""
    assert recall_log.to_sessions_here("lesson-0") == []


def test_after_compaction_the_start_packet_comes_with_the_next_command(base, syncs):
    assert PORT in call_hook("sessionStart", "cursor-cli", **base)
    assert call_hook("postToolUse", "cursor-cli", **base, **WORKED) == ""
    assert call_hook("preCompact", "cursor-cli", **base) == ""
    assert call_hook("beforeSubmitPrompt", "cursor-cli", **base, prompt="go on") == ""
    assert PORT in call_hook("postToolUse", "cursor-cli", **base, **WORKED)
    assert call_hook("postToolUse", "cursor-cli", **base, **WORKED) == ""
    syncs.clear()
    assert call_hook("stop", "cursor-cli", **base) == "" and syncs


def test_its_call_of_claude_codes_hook_is_its_own_and_the_text_is_given_once(base):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": program_environ()}
    calls = [
        subprocess.Popen([*PROGRAM, "hook", *names], **pipes)
        for names in (("claude-code", "SessionStart"), ("cursor-cli", "sessionStart"))
    ]
    for call in calls:
        call.stdin.write(json.dumps(base).encode("utf-8-sig"))
        call.stdin.flush()
    replies = [json.loads(call.communicate(timeout=20)[0]) for call in calls]
    (given,) = filter(None, replies)
    assert PORT in given["additional_context"]
    assert list(health.read()) == ["cursor-cli"]
    records = recall_log.to_sessions_here("project-0")
    assert [(record.agent, record.session_id) for record in records] == [("cursor-cli", "c1")]


def test_claude_codes_own_call_stays_its_own():
    assert hooks.caller("claude-code", "Stop", {"cwd": "/"}) == ("claude-code", "Stop")
    borrowed = hooks.caller("claude-code", "UserPromptSubmit", {"workspace_roots": []})
    assert borrowed == ("cursor-cli", "beforeSubmitPrompt")
