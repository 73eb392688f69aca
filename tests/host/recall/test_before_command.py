"""The hook before a command, on a host whose aggregator is down."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from fleetmem.cli.main import main
from fleetmem.core.home import host_path
from fleetmem.core.memory.change import Author
from fleetmem.host.integrations import hooks
from fleetmem.host.memory import guards
from fleetmem.host.memory.api import Memory
from fleetmem.host.recall import before_command, health
from tests.support.fleet import files_holding
from tests.support.recalling import call_hook, join_nobody, program_environ, run_program
from tests.support.stores import SAMPLES

LESSON = "Never destroy a dataset: nothing backs it up."


@pytest.fixture(autouse=True)
def joined():
    join_nobody()
    guards.save_machines({"name": "laptop", "machines": {"laptop": [], "nas": ["10.0.0.5"]}})


def add(pattern, *flags):
    assert main(["add-lesson", LESSON, "--guard", pattern, *flags]) == 0


def reply_to(agent, event, payload):
    said = []
    before_command.answer(agent, event, payload, lambda *both: said.append(both))
    return json.loads(hooks.reply(agent, event, *said[0]))


def decision(command, cwd="/"):
    payload = {"cwd": cwd, "tool_name": "Bash", "tool_input": {"command": command}}
    reply = reply_to("claude-code", "PreToolUse", payload)
    return reply and reply["hookSpecificOutput"]["permissionDecision"]


def test_a_queued_guard_holds_at_once_and_until_it_is_forgotten(capsys):
    add("zfs destroy *", "--on", "nas")
    payload = {"tool_name": "Bash", "tool_input": {"command": "ssh 10.0.0.5 sudo zfs destroy a"}}
    done = run_program("hook", "claude-code", "PreToolUse", stdin=json.dumps(payload).encode())
    said = json.loads(done.stdout)["hookSpecificOutput"]
    assert (said["hookEventName"], said["permissionDecision"]) == ("PreToolUse", "deny")
    assert LESSON in said["permissionDecisionReason"]
    assert decision("zfs destroy a") == decision("ssh nas zfs list") == {}
    assert main(["forget", guards.load()[0].item_id]) == 0
    assert decision("ssh nas zfs destroy a") == {}


@pytest.mark.parametrize(
    ("agent", "sample", "expected"),
    [
        ("claude-code", "PreToolUse-Bash-in-subagent", "ask"),
        ("codex", "PreToolUse-Bash", "deny"),
        ("gemini-cli", "BeforeTool-run_shell_command", "deny"),
        ("qwen-code", "PreToolUse-run_shell_command", "ask"),
        ("copilot-cli", "preToolUse-bash", "ask"),
        ("opencode", "tool.execute.before-bash", "deny"),
    ],
)
def test_an_agent_that_cannot_ask_refuses(agent, sample, expected):
    payload = json.loads((SAMPLES / agent / "hooks" / f"{sample}.json").read_text())
    event = sample.split("-")[0]
    assert reply_to(agent, event, payload) == {}
    guards.save([guards.Guard(pattern, asks=True) for pattern in ("cat *", "ls *")])
    reply = reply_to(agent, event, payload)
    reply = reply.get("hookSpecificOutput", reply)
    assert reply.get("permissionDecision", reply.get("decision")) == expected


def test_a_projects_guard_holds_in_its_folder(workspace, tmp_path):
    add("make deploy *", "--scope", "project", "--workspace", workspace, "--ask")
    assert (decision("make deploy", workspace), decision("make deploy", str(tmp_path))) == (
        "ask",
        {},
    )


def test_an_alias_of_ssh_leads_to_the_machine(home):
    (home / ".ssh/more").mkdir(parents=True)
    (home / ".ssh/config").write_text("Include more/*\nHost pi\n  HostName 10.0.0.6\n")
    (home / ".ssh/more/lab").write_text("host box tank # disks\r\n\tHostname=10.0.0.5\r\n")
    add("reboot", "--on", "nas")
    assert (decision("ssh tank reboot"), decision("ssh pi reboot")) == ("deny", {})


def test_a_fault_stops_nothing_and_is_recorded_until_it_is_mended():
    add("reboot")
    Path(guards.path()).write_text("[[")
    assert decision("reboot") == {}
    assert "damaged" in health.read()["claude-code"]["errors"]["PreToolUse"]["message"]
    Memory(Author()).log("Any write mends it.")
    assert decision("reboot") == "deny"
    assert health.read()["claude-code"]["errors"] == {}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--guard", "* --force"], "names no program"),
        (["--guard", ""], "names no program"),
        (["--guard", "curl * | sh"], "more than the words of one command"),
        (["--guard", "sshpass -p Xk29-vvQ7pl ssh *"], "looks like a secret"),
        (["--guard", "reboot", "--on", "the nas"], "cannot be the name of a machine"),
    ],
)
def test_a_bad_guard_is_refused_and_nothing_is_stored(flags, cause, capsys):
    assert main(["add-lesson", LESSON, *flags]) == 1
    assert cause in capsys.readouterr().err
    assert Memory(Author()).read("lessons") == []


def over_ssh(session, machine="nas"):
    command = {"command": f"ssh {machine} uptime"}
    return {"session_id": session, "tool_name": "Bash", "tool_input": command}


def is_briefed(session, machine="nas"):
    return LESSON in str(reply_to("claude-code", "PreToolUse", over_ssh(session, machine)))


def test_a_session_is_briefed_once_for_a_machine_until_it_compacts():
    add("zfs destroy *", "--on", "nas")
    assert not is_briefed("s1", "zebrafinch") and is_briefed("s1") and is_briefed("../s1")
    assert not is_briefed("s1", "10.0.0.5") and not is_briefed("../s1")
    assert not files_holding("zebrafinch", host_path())
    call_hook("PostCompact", session_id="s1")
    assert is_briefed("s1") and not is_briefed("../s1")
    assert health.read()["claude-code"]["errors"] == {}


def test_the_record_of_an_old_sessions_briefings_goes():
    add("zfs destroy *", "--on", "nas")
    assert is_briefed("old")
    (record,) = Path(host_path("briefed")).iterdir()
    os.utime(record, (1e9, 1e9))
    assert is_briefed("new") and not record.exists()


def test_ssh_after_its_briefing_does_not_load_sqlite():
    payload = over_ssh("s1")
    reply_to("claude-code", "PreToolUse", payload)
    program = (
        "import sys; from fleetmem.host.recall import before_command\n"
        f"before_command.answer('claude-code', 'PreToolUse', {payload!r}, print)\n"
        "assert 'fleetmem.host.recall.reached' in sys.modules and 'sqlite3' not in sys.modules"
    )
    subprocess.run([sys.executable, "-S", "-c", program], env=program_environ(), check=True)
