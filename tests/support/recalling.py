"""A host whose replica is written directly, and its hooks as an agent calls them."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import fleetmem
from fleetmem.core import files, times
from fleetmem.core.home import host_path
from fleetmem.core.index import NoteIndex
from fleetmem.core.memory.items import format_item
from fleetmem.core.notes import properties
from fleetmem.host.integrations import hooks
from fleetmem.host.recall.hook import Hook

QUORUM = "Run pvecm expected 1 on heron when egret is offline; without quorum no guest starts."
QUORUM_PROMPT = "heron lost quorum because egret is offline, what now?"
PROGRAM = [sys.executable, "-m", "fleetmem"]


def put(path, text):
    """Add a note to this host's replica and index."""
    files.write_atomic(host_path("replica", path), text.encode(), durable=False)
    with NoteIndex(host_path("index.db")) as index:
        index.update(path, text)


def bullets(*texts, prefix="m"):
    return "".join(
        format_item(text, "2026-10-11", "desk, codex", item_id=f"{prefix}-{number}") + "\n"
        for number, text in enumerate(texts)
    )


def put_project(project, name="homelab", **notes):
    """`notes` are the texts of memory, tasks and journal."""
    own = {"project_id": project}
    put(f"Projects/{name}/index.md", properties.update("", {"fleetmem_type": "project", **own}))
    for note, text in notes.items():
        put(f"Projects/{name}/{note}.md", properties.update(text, own))


def mark_synced(at=None, **fields):
    record = {"succeeded_at": at or times.now(), "welcome": {"name": "laptop"}, **fields}
    files.write_record(host_path("last-sync.json"), record, durable=False)


def join_nobody():
    """Enrol with an aggregator that is down."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        address = f"127.0.0.1:{unused.getsockname()[1]}"
    files.write_record(host_path("enrolment.json"), {"addresses": [address], "server_key": "none"})


def call_hook(event, agent="claude-code", **payload):
    """The text that reaches the model."""
    said = []
    Hook(agent, event).answer({"session_id": "s1", **payload}, said.append)
    (text,) = said
    if text:
        assert json.dumps(text, ensure_ascii=False) in hooks.reply(agent, event, text)
    return text


def program_environ():
    return {**os.environ, "PYTHONPATH": str(Path(fleetmem.__file__).parents[1])}


def run_program(*arguments, stdin=b"", **options):
    return subprocess.run(
        [*PROGRAM, *arguments], input=stdin, capture_output=True, env=program_environ(), **options
    )
