"""The hook as a whole process, with something broken each time."""

import json
import os
import shutil
import socket
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from fleetmem.core import files
from fleetmem.core.home import fleetmem_home, host_path
from fleetmem.host import enrolment, runtime, settings
from fleetmem.host.integrations.agents.common import hook_command
from fleetmem.host.recall import health
from fleetmem.host.sync import sync_lock
from tests.support.recalling import (
    PROGRAM,
    QUORUM,
    QUORUM_PROMPT,
    bullets,
    program_environ,
    put,
    run_program,
)

EVENT = "UserPromptSubmit"
SERVER_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI" + "A" * 43
PAYLOAD = json.dumps({"session_id": "s1", "cwd": "/", "prompt": QUORUM_PROMPT}).encode()


@pytest.fixture(autouse=True)
def memory():
    put("Meta/lessons.md", bullets(QUORUM))


def reply(stdin=PAYLOAD, arguments=("claude-code", EVENT)):
    done = run_program("hook", *arguments, stdin=stdin, timeout=20)
    assert done.returncode == 0
    return json.loads(done.stdout)


def last_error():
    return health.read()["claude-code"]["errors"][EVENT]["message"]


def test_the_reply_is_in_the_agents_own_form():
    assert QUORUM in reply()["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize(
    "stdin",
    [b"", b"\xff\xfe{", b"[" * 100_000, b'{"prompt": 5, "session_id": [], "cwd": {}}'],
    ids=["empty", "binary", "deep", "wrong types"],
)
def test_bad_input_gets_an_empty_reply(stdin):
    assert reply(stdin) == {}


def test_odd_text_in_the_payload_does_not_stop_recall():
    payload = {"session_id": "../\ud800", "cwd": "/\udfff", "prompt": f"\0\ud800 {QUORUM_PROMPT}"}
    assert QUORUM in str(reply(json.dumps(payload).encode()))
    assert health.read()["claude-code"]["errors"] == {}


@pytest.mark.parametrize("arguments", [(), ("../nobody", EVENT), ("codex", "Unknown", "--flag")])
def test_wrong_usage_never_exits_2(arguments):
    assert reply(arguments=arguments) == {}


def test_bad_settings_are_recorded():
    files.write_atomic(settings.path(), b"{not json")
    assert reply() == {}
    assert "not valid JSON" in last_error()


def test_a_damaged_index_is_recorded():
    Path(host_path("index.db")).write_bytes(b"rubbish" * 1000)
    assert reply() == {}
    assert "damaged" in last_error()


def test_a_home_that_is_a_file_is_survived():
    shutil.rmtree(fleetmem_home())
    Path(fleetmem_home()).write_text("")
    assert reply() == {}


def test_a_locked_index_is_given_up_on():
    with closing(sqlite3.connect(host_path("index.db"))) as holder:
        holder.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE;")
        assert reply() == {}
    assert "gave up" in last_error()


def test_stdin_that_is_never_closed_is_not_waited_for():
    reading, writing = os.pipe()
    os.write(writing, PAYLOAD)
    command = [*PROGRAM, "hook", "codex", EVENT]
    printed = subprocess.check_output(command, stdin=reading, env=program_environ(), timeout=20)
    os.close(reading)
    os.close(writing)
    assert QUORUM.encode() in printed


def test_the_installed_command_needs_neither_the_aggregator_nor_itself():
    def call(event):
        command = hook_command(runtime.program_path(), "claude-code", event)
        printed = subprocess.check_output(command, shell=True, input=PAYLOAD, env={}, timeout=10)
        return json.loads(printed)

    runtime.install()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        enrolment.join([address], SERVER_KEY)
        assert QUORUM in str(call(EVENT))
        silent.setblocking(False)
        with pytest.raises(BlockingIOError):
            silent.accept()

        assert "never been synced" in str(call("SessionStart"))
        silent.settimeout(60)
        with silent.accept()[0] as from_the_sync:  # which outlives the hook, and hangs here
            from_the_sync.sendall(b"rubbish\r\n")
    with sync_lock():
        runtime.uninstall()
    assert call(EVENT) == {}


def test_a_process_that_still_writes_bytecode_does_not_stop_the_removal(monkeypatch):
    runtime.install()
    (package,) = Path(fleetmem_home()).glob("runtime/*/fleetmem/cli")
    remove_folder = os.rmdir

    def after_a_late_import(name, **options):
        if name == package.name and package.is_dir():
            (package / "__pycache__").mkdir(exist_ok=True)
        remove_folder(name, **options)

    monkeypatch.setattr(os, "rmdir", after_a_late_import)
    assert runtime.uninstall()
    assert not list(Path(fleetmem_home()).rglob("*.py*"))
