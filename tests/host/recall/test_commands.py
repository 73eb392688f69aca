import io
import json

import pytest

from fleetmem.cli.main import main
from fleetmem.host import settings
from tests.support.indexed_notes import said, session_notes
from tests.support.recalling import (
    QUORUM,
    QUORUM_PROMPT,
    bullets,
    call_hook,
    join_nobody,
    mark_synced,
    put,
    put_project,
    run_program,
)


@pytest.fixture
def memory(workspace, project, monkeypatch):
    monkeypatch.chdir(workspace)
    monkeypatch.setattr("sys.stdin", io.StringIO())
    put("Meta/lessons.md", bullets(QUORUM))
    put("Meta/memory.md", "- The NAS is in the attic.\n")
    put("Meta/user-profile.md", "- Uses fish.\n")
    put("Meta/states/codex.md", "- Focus: the proxy\n")
    put("Meta/agent-log.md", "## 2026-10-11\n- **codex** (desk): Restarted caddy.\n")
    put(*next(session_notes("s1", said("hello"), title="Fan noise")))
    put_project(project, tasks="## Objective\nMove to podman.\n")
    put_project("another", "another", memory="- Not of this project.\n")
    mark_synced()


@pytest.fixture
def printed(capsys):
    def run(*arguments, code=0):
        assert main(list(arguments)) == code
        out, err = capsys.readouterr()
        return err if code else out

    return run


def test_context_is_what_the_start_hook_gives_in_any_mode(memory, printed, workspace):
    start = call_hook("SessionStart", "codex", cwd=workspace)
    assert "Move to podman." in start
    settings.save(settings.Settings(recall="off"))
    assert printed("context", "--agent", "codex") == start + "\n"
    assert "this project's objective" in printed("context", "--explain")
    assert json.loads(printed("context", "--json", "--budget", "65"))["left_out"] > 0


def test_prompt_context_gives_what_the_prompt_hook_would(memory, printed):
    expected = call_hook("UserPromptSubmit", prompt=QUORUM_PROMPT) + "\n"
    assert QUORUM in expected
    assert printed("prompt-context", QUORUM_PROMPT) == expected
    assert run_program("prompt-context", stdin=QUORUM_PROMPT.encode()).stdout.decode() == expected
    assert printed("prompt-context", "thanks") == ""


def test_prompt_context_without_a_prompt_gives_every_layer(memory, printed):
    text = printed("prompt-context")
    for wanted in ("fish", "the proxy", "attic", QUORUM, "Fan noise", "Restarted caddy"):
        assert wanted in text
    assert "Not of this project" not in text


def test_why_gives_the_source_and_this_hosts_sessions_when_offline(memory, printed):
    join_nobody()
    call_hook("UserPromptSubmit", prompt=QUORUM_PROMPT)
    text = printed("why", "^m-0")
    for wanted in (QUORUM, "desk, codex", "Meta/lessons.md", "1 session on this host"):
        assert wanted in text
    report = json.loads(printed("why", "m-0", "--json"))
    assert not report["all_hosts"]
    assert [(row["host"], row["note"]) for row in report["given_to"]] == [
        ("laptop", "Sessions/s1.md")
    ]


def test_mistakes_name_their_remedy(memory, printed):
    assert "no memory item m-404" in printed("why", "m-404", code=1)
    assert "not a folder" in printed("context", "--workspace", "missing", code=1)


@pytest.mark.parametrize("command", [["context"], ["prompt-context", "x"], ["why", "m-0"]])
def test_a_machine_without_a_memory_is_told_how_to_get_one(printed, command):
    assert "fleetmem up" in printed(*command, code=1)
