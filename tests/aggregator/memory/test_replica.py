"""What a real host's replica holds, as the vault and the host's share change."""

import itertools
import json

import pytest

from fleetmem.core.errors import FleetmemError
from fleetmem.core.index import NoteIndex
from fleetmem.host import enrolment
from fleetmem.host.connection import connect
from fleetmem.host.memory import queue
from fleetmem.host.memory.api import Memory
from fleetmem.host.memory.refresh import refresh
from fleetmem.host.replica.pull import index_path
from tests.support.changes import CODEX, made
from tests.support.fleet import files_holding, files_under, modification_times
from tests.support.local import events, session
from tests.support.stores import ClaudeSession
from tests.support.writing import run, run_json

HOST_NUMBERS = itertools.count()


@pytest.fixture
def desk(served, monkeypatch):
    """This process is that host too."""
    host = served.add_host(f"desk-{next(HOST_NUMBERS)}")
    monkeypatch.setenv("FLEETMEM_HOME", str(host.state))
    return host


def put(served, path, text):
    (served.vault / path).parent.mkdir(parents=True, exist_ok=True)
    (served.vault / path).write_text(text)


def held(host):
    return {str(file.relative_to(host.replica)) for file in files_under(host.replica)}


def push_session(*texts):
    header = session()
    piece = json.dumps({"session": header, "events": events(*texts)}).encode()
    with connect(enrolment.load()) as connection:
        connection.ask("push", piece, rules="")
    return header


def test_each_share_gets_its_notes_and_narrowing_leaves_no_trace(served, desk):
    def share(**policy):
        served.call("hosts.change", name=desk.name, policy=policy)
        run(desk, "sync")
        return held(desk)

    push_session("The heron prompt")
    run(desk, "add-note", "The egret fact", "--scope", "project", "--project", CODEX.project)
    put(served, "Lab/nas.md", "The ibis note")
    put(served, "Diary/today.md", "The stork secret")
    put(served, "Lab/.hidden/a.md", "The stork secret")
    (served.vault / "Lab/link.md").symlink_to(served.vault / "Diary/today.md")

    assert {path.split("/")[0] for path in share()} == {"Meta", "Sessions", "Projects", "Hosts"}
    assert "Lab/nas.md" in share(folders=["Lab"])
    assert run_json(desk, "search", "ibis")[0]["path"] == "Lab/nas.md"
    assert files_holding("stork", desk.state) == []
    memory_only = share(vault="memory", folders=[])
    assert {p for p in memory_only if not p.startswith("Meta/")} == {"Projects/homelab/memory.md"}
    assert "Meta/session-history.md" not in memory_only
    assert files_holding("heron", desk.state) + files_holding("ibis", desk.state) == []
    assert Memory(CODEX).read("project-memory")[0].path == "Projects/homelab/memory.md"
    assert share(vault="none") == set()
    assert files_holding("egret", desk.state) == []


def test_edits_and_deletions_arrive_and_an_edit_made_here_is_set_aside(served, desk):
    for name in "abcd":
        put(served, f"Meta/{name}.md", f"Note {name}")
    put(served, "Meta/e.md/inner.md", "In a folder")
    run(desk, "sync")
    untouched = modification_times(desk.replica)[desk.replica / "Meta/d.md"]
    put(served, "Meta/a.md", "Now about sandpipers")
    (served.vault / "Meta/b.md").unlink()
    (served.vault / "Meta/e.md").rename(served.vault / "Away")
    put(served, "Meta/e.md", "Now a note")
    edited = desk.replica / "Meta/c.md"
    assert edited.stat().st_mode & 0o222 == 0
    edited.chmod(0o600)
    edited.write_text("Typed on the host")

    assert "was edited here" in run(desk, "sync").stderr
    assert {"Meta/a.md", "Meta/e.md"} <= held(desk)
    assert "Meta/b.md" not in held(desk)
    assert edited.read_text() == "Note c"
    assert modification_times(desk.replica)[desk.replica / "Meta/d.md"] == untouched
    [kept] = files_holding("Typed on the host", desk.state)
    assert run_json(desk, "status")["set_aside"] == [str(kept)]

    served.vault.rename(served.folder / "unmounted")
    served.vault.mkdir()
    run(desk, "sync", expect=1)
    assert "queued" in run(desk, "add-note", "Meanwhile").stdout
    assert run_json(desk, "search", "sandpipers")[0]["path"] == "Meta/a.md"
    served.vault.rmdir()
    (served.folder / "unmounted").rename(served.vault)
    run(desk, "sync")
    assert "Meanwhile" in served.note("Meta/memory.md")


def test_a_queued_write_stays_recallable_all_through_a_long_pull(served, desk):
    put(served, "Meta/memory.md", "- Theirs\n")
    for number in range(201):
        put(served, f"Meta/z{number}.md", "Filler")
    queue.add([made("fact", text="Ours")])
    recalled = []

    def look(*_):
        with NoteIndex(index_path(), readonly=True) as index:
            recalled.append({item.text for item in index.items()})

    with connect(enrolment.load()) as connection:
        refresh(connection, look, [])
    assert recalled[0] == {"Ours"}
    assert recalled[1] >= {"Ours", "Theirs"}


def test_paths_from_the_other_side_are_checked_on_both_ends(served, desk):
    put(served, "Diary/today.md", "Mine")
    with connect(enrolment.load()) as connection:
        assert connection.ask("fetch", paths=["Diary/today.md"]) == ({"sizes": [None]}, b"")
        for path in ("../aggregator/fleetmem/aggregator/store.db", ".fleetmem/ledger.jsonl", 7):
            with pytest.raises(FleetmemError, match="not a path inside"):
                connection.ask("fetch", paths=[path])

    class WrongListing:
        def ask(self, op, **_):
            return {"scope": "s", "position": 1, "files": [["../up.md", "d"]], "more": False}, b""

    with pytest.raises(FleetmemError, match="not a path inside"):
        refresh(WrongListing(), lambda *_: None, [])
    assert not (desk.state / "host/up.md").exists()


def test_a_scrub_and_a_forgotten_session_reach_a_host_at_its_next_sync(served, desk):
    secret = "plum" + "orchard77"
    push_session(f"Log in with {secret}")
    forgotten = push_session("The curlew prompt")
    run(desk, "add-note", f"The door word {secret}")
    run(desk, "sync")
    served.stop()
    ClaudeSession(desk.home).prompt(f"Collected with {secret}")
    run(desk, "sync", expect=1)
    assert files_holding(secret, desk.state / "host/outbox")
    edited = desk.replica / "Meta/memory.md"
    edited.chmod(0o600)
    edited.write_text(edited.read_text() + "- Typed on the host\n")
    run(desk, "log", f"Queued with {secret}")

    said = served.run("scrub", stdin=secret + "\n").stdout
    assert desk.name in said.partition("Hosts still to sync")[2]
    assert files_holding(secret, desk.state)
    served.serve()
    run(desk, "forget", forgotten["id"])
    assert "Queued with [redacted]" in served.note("Meta/agent-log.md")
    assert served.session_notes(holding="Collected with [redacted]")
    for text in (secret, "curlew"):
        assert files_holding(text, served.state, served.vault, desk.state) == []
