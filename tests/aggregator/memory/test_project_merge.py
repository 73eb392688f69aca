"""Sessions that were filed under a missing folder move to their repository, with their memory."""

import re
import shutil
from dataclasses import replace
from itertools import count

import pytest

from fleetmem.aggregator.api import moves
from fleetmem.aggregator.erasure import forget
from fleetmem.aggregator.memory import native, note_join, user_edits
from fleetmem.aggregator.publish import publisher
from fleetmem.aggregator.store import ledger
from fleetmem.aggregator.vault.disk import Vault
from fleetmem.core.memory import change, items, journal, tasks
from fleetmem.core.memory.change import Author
from fleetmem.core.project import identify
from tests.support.changes import PROJECT
from tests.support.fleet import files_holding
from tests.support.local import events, note_of, push, session
from tests.support.native_notes import checkout, claude_note
from tests.support.stores import ClaudeSession
from tests.support.writing import by_hand, facts, run, save, send, write

GONE = "/gone/homelab.worktrees/login"
GUESS = identify(GONE)
THERE = Author("codex", None, GUESS)
OLD, NEW = "Projects/login", "Projects/homelab"


def move(aggregator, host="desk", old=GUESS, folder=GONE, **policy):
    asking = aggregator.hosts.record(host)
    asking = replace(asking, policy=asking.policy.changed(policy))
    reply = moves.take(aggregator, asking, [{"old": old, "new": PROJECT, "folder": folder}])
    publisher.publish_all(aggregator)
    return reply


def send_native(aggregator, **fields):
    note = {"agent": "codex", "source": "a", "section": "", "title": "Tips", "updated_at": None}
    file = {"file": "0" * 32, "stamp": "0" * 32, "notes": [note | {"text": "- A fact"} | fields]}
    native.take(aggregator, aggregator.hosts.record("desk"), [file])
    publisher.publish_all(aggregator)


def project_of(aggregator, header):
    return aggregator.archive.with_id(header["id"])[0].project


def broken_links(vault):
    broken = []
    for note in vault.rglob("*.md"):
        for path, block in re.findall(r"\[\[([^\]|#\\]+)(?:#(\^[\w-]+))?", note.read_text()):
            target = vault / (path if path.endswith(".base") else f"{path}.md")
            if not (target.exists() and block in target.read_text()):
                broken.append((note.name, path, block))
    return broken


@pytest.fixture
def guessed(aggregator):
    """A session and a fact of the guessed project, beside a session of the repository."""
    header = session(project=GUESS, cwd=GONE)
    push(aggregator, session(), events("Hello"))
    push(aggregator, header, events("Fix the login"))
    write(aggregator, "fact", THERE, text="Tokens last an hour", scope="project")
    return header


def fill(aggregator):
    """Every kind of note in both projects. Returns a check that all of it is in the new one."""
    for author, word in ((Author("codex", None, PROJECT), "pool"), (THERE, "login")):
        write(aggregator, "objective", author, text=f"Mend the {word}")
        fact = write(aggregator, "fact", author, text=f"The {word} is slow", scope="project").id
        task = write(aggregator, "add_task", author, title="Test it", goal="Release").id
        write(aggregator, "journal", author, text=f"Began the {word}", next_steps=["Go on"])
    write(aggregator, "update_task", THERE, task=task, status="done", summary="It passed")
    write(aggregator, "fact", THERE, text="Read the diff", scope="project", role="reviewer")
    for folder in (OLD, NEW):
        write(aggregator, "write", path=f"{folder}/reports/a.md", text=f"Of {folder}\n")
    typed = "## See [[Mine]]\n- Typed <private>one</private>\n- Typed <private>two</private>\n"
    save(aggregator, f"{OLD}/memory.md", aggregator.vault.read(f"{OLD}/memory.md") + typed)
    by_hand(aggregator, f"{OLD}/index.md", "# login\n", "# login\nMy remark\n")
    by_hand(aggregator, f"{OLD}/index.md", "title:", "status: paused\ntitle:")
    linked = ("index", f"memory#^{fact}", "tasks", "journal", "reports/a")
    save(aggregator, "Mine.md", " ".join(f"[[{OLD}/{name}]]" for name in linked))
    read = aggregator.vault.read
    before = [i.id for f in (OLD, NEW) for i in items.parse("x/memory.md", read(f"{f}/memory.md"))]

    def check():
        after = items.parse("x/memory.md", read(f"{NEW}/memory.md"))
        assert sorted(item.id for item in after) == sorted(before)
        assert {item.owner for item in after} == {PROJECT}
        assert typed in read(f"{NEW}/memory.md")
        plan = read(f"{NEW}/tasks.md")
        assert [each.status for each in tasks.parse(plan)] == ["open", "done"]
        assert tasks.objective(plan) == "Mend the pool"
        assert plan.count("Mend the login") == plan.count("It passed") == 1
        entries = journal.parse(read(f"{NEW}/journal.md"))
        assert sorted((e.text, e.next_steps) for e in entries) == [
            ("Began the login", ["Go on"]),
            ("Began the pool", ["Go on"]),
        ]
        assert facts(aggregator, f"{NEW}/agents/reviewer/memory.md") == ["Read the diff"]
        assert "# homelab reviewer memory" in read(f"{NEW}/agents/reviewer/memory.md")
        reports = sorted((aggregator.vault.root / NEW / "reports").iterdir())
        assert [each.read_text() for each in reports] == [f"Of {OLD}\n", f"Of {NEW}\n"]
        index = read(f"{NEW}/index.md")
        assert index.count("My remark") == index.count("status: paused") == 1
        assert "2 sessions" in index
        assert aggregator.projects.folders() == {PROJECT: NEW}
        assert not broken_links(aggregator.vault.root)
        assert not aggregator.departures.all()
        assert not aggregator.ledger.digests(ledger.ITEM)
        assert not aggregator.store.get(user_edits.FAULT)

    return check


def test_sessions_and_all_of_their_memory_move(aggregator, guessed):
    check = fill(aggregator)
    assert move(aggregator) == {"done": [GUESS], "sessions": 1}
    user_edits.apply_user_edits(aggregator)
    check()
    assert f"[[{NEW}/index" in note_of(aggregator, guessed).read_text()
    for host in ("desk", "laptop"):  # older collectors
        push(aggregator, guessed, events("More", first=1), host=host)
    assert project_of(aggregator, guessed) == PROJECT


def test_a_crash_after_any_write_loses_and_doubles_nothing(aggregator, guessed, monkeypatch):
    check, swap = fill(aggregator), Vault._swap

    def crashing(*arguments):
        swap(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(Vault, "_swap", crashing)
    asked = [{"old": GUESS, "new": PROJECT, "folder": GONE}]
    for crashes in count():
        try:
            moves.take(aggregator, aggregator.hosts.record("desk"), asked)
            break
        except KeyboardInterrupt:
            assert crashes < 30
    monkeypatch.setattr(Vault, "_swap", swap)
    publisher.publish_all(aggregator)
    assert crashes > 10
    check()


def test_a_native_note_that_changes_its_project_keeps_its_path(aggregator):
    for project in (GUESS, PROJECT):
        send_native(aggregator, project=project)
        assert [note.parent for note in aggregator.vault.root.rglob("Tips*")] == [
            aggregator.vault.root / OLD / "agent-memory"
        ]


def test_a_repository_with_no_folder_yet_takes_over_the_one_of_its_name(aggregator):
    old = identify("/gone/homelab")
    push(aggregator, session(project=old), events("Hello"))
    write(aggregator, "fact", Author(project=old), text="Keep the pool", scope="project")
    by_hand(aggregator, f"{NEW}/index.md", "# homelab\n", "# homelab\nMy remark\n")
    move(aggregator, old=old, folder="/gone/homelab")
    user_edits.apply_user_edits(aggregator)
    notes = sorted((aggregator.vault.root / "Projects").rglob("*.md"))
    assert [note.name for note in notes if PROJECT in note.read_text()] == ["index.md", "memory.md"]
    assert len(notes) == 2
    assert "My remark" in notes[0].read_text()
    assert facts(aggregator, f"{NEW}/memory.md") == ["Keep the pool"]
    assert aggregator.projects.folders() == {PROJECT: NEW}


def test_queued_changes_and_what_departed_follow(aggregator, guessed):
    task = write(aggregator, "add_task", THERE, title="Test it").id
    write(aggregator, "write", THERE, path=f"{OLD}/reports/a.md", text="One\n")
    write(aggregator, "fact", THERE, text="Doomed", scope="project")
    text = aggregator.vault.read(f"{OLD}/memory.md")
    save(aggregator, f"{OLD}/memory.md", re.sub(".*Doomed.*\n", "", text))
    move(aggregator)
    for kind, fields, name in (
        ("fact", {"text": "Late", "scope": "project"}, "memory.md"),
        ("update_task", {"task": task, "status": "done"}, "tasks.md"),
        ("append", {"path": f"{OLD}/reports/a.md", "text": "Two"}, "reports/a.md"),
        ("write", {"path": f"{OLD}/reports/b.md", "text": "New\n"}, "reports/b.md"),
    ):
        assert write(aggregator, kind, THERE, **fields).path == f"{NEW}/{name}"
    assert [each.note.project for each in aggregator.departures.all()] == [PROJECT]


def test_forgetting_the_repository_reaches_what_moved(aggregator, guessed):
    write(aggregator, "write", THERE, path=f"{OLD}/reports/wombat.md", text="A wombat\n")
    move(aggregator)
    forget.session_or_project(aggregator, PROJECT, None)
    assert not list((aggregator.vault.root / "Projects").rglob("*"))
    assert not files_holding("Tokens last", aggregator.vault.root.parent)
    late = change.new("fact", THERE, text="Late", scope="project")
    assert send(aggregator, late).state == "dropped"


def test_a_forgotten_repository_takes_only_what_is_still_arriving(aggregator, guessed):
    forget.session_or_project(aggregator, PROJECT, None)
    arriving = session(project=GUESS)
    push(aggregator, arriving, events("Hello"), publish=False)
    assert move(aggregator) == {"done": [], "sessions": 0}
    assert [each.id for each in aggregator.archive.select("")] == [guessed["id"]]
    assert facts(aggregator, f"{OLD}/memory.md") == ["Tokens last an hour"]


def test_what_a_forgotten_folder_held_does_not_return_under_its_repository(aggregator, guessed):
    forget.session_or_project(aggregator, GUESS, None)
    assert push(aggregator, session(former_project=GUESS), events("Hello")).forgotten
    send_native(aggregator, project=PROJECT, former_project=GUESS)
    assert not aggregator.store.rows("SELECT * FROM native_notes")


@pytest.mark.parametrize(
    "asking",
    [{"host": "laptop"}, {"folder": "/another"}, {"write_memory": False}, {"vault": "none"}],
)
def test_memory_moves_only_for_a_host_with_the_right(aggregator, guessed, asking):
    move(aggregator, **asking)
    assert project_of(aggregator, guessed) == (GUESS if "host" in asking else PROJECT)
    assert facts(aggregator, f"{OLD}/memory.md") == ["Tokens last an hour"]
    assert write(aggregator, "add_task", THERE, title="Here").path == f"{OLD}/tasks.md"


def test_a_move_shows_no_host_more_than_it_saw(aggregator, guessed):
    write(aggregator, "write", THERE, path=f"{OLD}/reports/a.md", text="One\n")
    nas = aggregator.hosts.record("nas")
    key = f"ssh-ed25519 {aggregator.key.get_base64()}"
    aggregator.hosts.enrol("pi", key, nas.policy.changed({"vault": "memory", "folders": [NEW]}))
    assert move(aggregator)["done"] == []
    assert aggregator.vault.read(f"{OLD}/reports/a.md") == "One\n"


def test_the_last_host_to_leave_takes_the_memory(aggregator, guessed):
    push(aggregator, session(project=GUESS), events("Hello"), host="laptop")
    move(aggregator)
    assert not facts(aggregator, f"{NEW}/memory.md")
    move(aggregator, host="laptop")
    assert facts(aggregator, f"{NEW}/memory.md") == ["Tokens last an hour"]


@pytest.mark.parametrize(
    ("text", "other", "both"),
    [
        ("# A\r\n## X\r\n- a\r\n", "# B\n## x\n- b\n", "# A\r\n## X\r\n- a\r\n- b\r\n"),
        ("# A\n", "Top\n# B\nSaid\n\n## Empty\n", "Top\n\n# A\n\nSaid\n\n## Empty\n"),
        ("## X\n- a\n", "# B\n## X\n- b\n", "## X\n- a\n- b\n"),
        (
            "# A\n",
            "# B\n<private>\n## Y\nb\n</private>\n",
            "# A\n\n<private>\n## Y\nb\n</private>\n",
        ),
        ("## X\n- a\n", "## X\n```\n## no\n```\n", "## X\n- a\n\n```\n## no\n```\n"),
    ],
)
def test_joining_keeps_what_was_typed(text, other, both):
    assert note_join.joined(text, other) == both == note_join.joined(both, other)


def test_a_sync_moves_sessions_whose_files_are_gone_too(served):
    host = served.add_host("mover")
    root = host.home / "src/quarry"
    session = ClaudeSession(host.home, cwd=root / "web").prompt("Hello")
    claude_note(host.home, root / "web", "- The quarry floods in spring\n")
    run(host, "sync")
    old = identify(str(root / "web"))
    run(host, "add-note", "Granite is cheap", "--scope", "project", "--project", old)

    session.path.unlink()
    for name in ("collector.db", "folders.json", "origins.tsv"):
        (host.state / "host" / name).unlink()
    new = identify(str(checkout(host.home, "quarry")))
    run(host, "config", "exclude_projects", "quarry")
    run(host, "sync")
    assert not files_holding(new, served.state, served.vault)
    (host.state / "host/settings.json").unlink()
    assert "their folder is gone: 1 session" in run(host, "sync").stderr
    assert served.query("SELECT project FROM sessions WHERE id = ?", session.id) == [(new,)]
    (copy,) = served.vault.glob("Projects/*/agent-memory/*")
    assert new in copy.read_text()
    packet = run(host, "context", "--workspace", str(root)).stdout
    assert "Granite is cheap" in packet
    assert "floods in spring" in packet

    worktree = f"{root}.worktrees/x"
    run(host, "add-note", "Slate splits", "--scope", "project", "--project", identify(worktree))
    ClaudeSession(host.home, cwd=worktree).prompt("Hello")
    shutil.rmtree(root)
    run(host, "sync")
    assert "Slate splits" in served.note("Projects/quarry/memory.md")
    assert not broken_links(served.vault)
