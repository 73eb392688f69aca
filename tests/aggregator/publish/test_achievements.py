"""What a session's note and a project's page say of the work, with no model."""

import re

import pytest

from fleetmem.aggregator.api import operations
from fleetmem.core.index import NoteIndex
from fleetmem.core.notes import properties
from fleetmem.host.recall import decide
from fleetmem.host.recall.packet import Asker
from fleetmem.host.settings import Settings
from tests.support.dreaming import failed, reply, worked
from tests.support.local import PROJECT, events, note_of, push, session

PAGE = "Projects/homelab/index.md"


def edit(path, **flags):
    return {"type": "edit", "path": f"/home/dev/src/homelab/{path}", **flags}


def commit(name, subject, **flags):
    return {"type": "commit", "hash": name, "text": subject, **flags}


def plan(heading, **flags):
    return {"type": "plan", "text": f"# {heading}\n\nSome steps.", **flags}


def note(aggregator, *specs, **header):
    header = session(**header)
    push(aggregator, header, events(*specs))
    return note_of(aggregator, header).read_text()


def packet(aggregator, tmp_path):
    root = aggregator.vault.root
    notes = {str(path.relative_to(root)): path.read_text() for path in root.rglob("*.md")}
    with NoteIndex(tmp_path / "packet.db") as index:
        index.update_all(notes)
        return decide.at_start(index, notes.get, Asker("desk", "codex", PROJECT), Settings()).text


ASKED, COMMITTED = "Why does the backup stall at night? Look.", commit("1a2b3c4", "Retry uploads")
TITLES = {
    "Stop the leak": ([ASKED, plan("Plan: Stop the leak", approved=True), COMMITTED], "Named"),
    "Move the pool": (["Implement the following plan:\n\n# Move the pool\n\nSteps."], None),
    "Split the pool": ([ASKED, {"type": "plan", "text": "# Plan\n\n## Split the pool\n"}], None),
    "Named": ([plan("Refused idea", approved=False), plan("Context"), COMMITTED], "Named"),
    "Retry uploads": ([ASKED, COMMITTED], "Why does the backup stall"),
    "Why does the backup stall at night?": (["ok, go ahead", "switch to main", ASKED], None),
    "hi": (["hi", commit("1a2b3c4", "Taken back", retracted=True)], None),
}


@pytest.mark.parametrize("title", TITLES)
def test_the_title_is_the_best_that_the_session_has(aggregator, title):
    specs, agents_own = TITLES[title]
    preview = specs[0] if isinstance(specs[0], str) else None
    text = note(aggregator, *specs, title=agents_own, preview=preview)
    assert properties.read(text)["title"] == title


PULL = "gh pr create --title 'Harden the backup' --body x"
OUTCOMES = [
    ([edit("a"), COMMITTED, edit("a"), edit("b"), commit("5d6e7f8", "Big")], "Commit 5d6e7f8: Big"),
    ([worked("git add . && git commit -qm 'Quiet one' && git push")], "Committed: Quiet one"),
    ([COMMITTED, worked("git commit --amend -m 'Better'")], "Committed: Better"),
    ([COMMITTED, worked("git commit --amend --no-edit")], "Commit 1a2b3c4: Retry uploads"),
    ([COMMITTED, worked("git reset --hard HEAD~1")], None),
    ([worked(PULL), reply("Opened PR #7.")], "Pull request #7: Harden the backup"),
    ([worked("git commit -m 'Perhaps' || true"), failed("git commit -m 'No'", "hook")], None),
    ([worked("git commit -m 'Perhaps' 2>&1 | tail -1")], None),
    ([worked("cd /tmp/x && git commit -m 'Trial'"), {**COMMITTED, "key": "k1:1a2b3c4"}], None),
    (
        [COMMITTED, worked(PULL), reply("See https://git.lan/lab/pull/12.")],
        "Pull request 12: Harden the backup",
    ),
    ([failed(PULL, "no remote"), {**COMMITTED, "inherited": True}, reply("All done!")], None),
]


@pytest.mark.parametrize(("specs", "outcome"), OUTCOMES)
def test_the_outcome_is_a_pull_request_or_commit_or_nothing(aggregator, specs, outcome):
    assert properties.read(note(aggregator, ASKED, *specs)).get("session_outcome") == outcome


def test_a_note_opens_with_what_was_achieved_and_keeps_its_name(aggregator):
    header = session(cwd="/home/dev/my lab", preview=ASKED)
    push(aggregator, header, events(ASKED))
    path = note_of(aggregator, header)
    work = [{"type": "edit", "path": "/home/dev/my lab/*.sh"}, edit("no", failed=True)]
    push(aggregator, header, events(*work, worked("ssh router reboot"), COMMITTED, first=1))
    child = session(kind="subagent", parent_id=header["id"])
    push(aggregator, child, events({"type": "task", "text": "Read the restic manual"}))

    assert note_of(aggregator, header) == path
    head = path.read_text().partition("## Prompt")[0]
    for line in (
        "# Retry uploads\n",
        "> [!abstract] Commit 1a2b3c4: Retry uploads\n> - Commit: `1a2b3c4` Retry uploads\n",
        "> - Files changed: `*.sh`\n> - Machines reached: [[Hosts/router|router]]\n",
        "|Read the restic manual]]\n",
        f"> - Resume on desk: `cd '/home/dev/my lab' && claude --resume {header['id']}`\n",
    ):
        assert line in head
    assert "session_resume" not in properties.read(note_of(aggregator, child).read_text())
    table = aggregator.vault.read("Sessions/2026-10/2026-10.md")
    assert "|Retry uploads]] | Commit 1a2b3c4 |" in table
    assert "|Read the restic manual]] |  |" in table

    operations.forget_by_id(aggregator, child["id"])
    assert "restic" not in path.read_text()


@pytest.mark.parametrize(("places", "title"), [(0, "Retry uploads"), (1, "Mine"), (2, "Mine")])
def test_a_title_and_properties_that_the_user_typed_stay(aggregator, places, title):
    header = session(preview="Fix <b>_it_ #now")
    push(aggregator, header, events("Fix <b>_it_ #now"))
    path = note_of(aggregator, header)
    text = properties.update(path.read_text(), {"outcome": "Good", "resume": "Tuesday"})
    if places:
        text = properties.update(text, {"title": "Mine"})
    path.write_text(re.sub(r"(?m)^# .*", "# Mine", text) if places == 2 else text)
    push(aggregator, header, events(COMMITTED, first=1))
    push(aggregator, header, events(reply("Done."), first=2))
    found = properties.read(path.read_text())
    assert (found["title"], found["outcome"], found["resume"]) == (title, "Good", "Tuesday")


def test_the_page_and_the_packet_say_how_a_project_is_worked_on(aggregator, tmp_path):
    for number in range(4):
        note(
            aggregator,
            f"Task {number} of the backup",
            edit("backup.py"),
            edit(f"once{number}.py"),
            failed("make deploy-check", "No rule"),
            failed("go vet ./... | head", "a.go:1:2: unused"),
            worked(f"go vet ./... && go test ./pkg{number} && ls"),
            *[worked("make fmt")] * (number < 2) * 5,
            *[worked("make test-e2e"), commit("1a2b3c4", f"Step {number}")] * (number < 3),
            *["Never force-push to main."] * (number == 0),
            updated_at=f"2026-10-1{number}T10:00:00Z",
        )
    page, given = aggregator.vault.read(PAGE), packet(aggregator, tmp_path)
    for line in (
        "- Test: `go test …` (4 sessions, last on ",
        "- Test: `make test-e2e` (3 sessions, last on ",
        "- Lint: `go vet ./...` (4 sessions, last on ",
        "- Never force-push to main. (",
        "- `backup.py` (",
        "Commit 1a2b3c4",
    ):
        assert line in page
        assert line in given
    for absent in ("make fmt", "deploy-check", "once1"):
        assert absent not in page + given

    operations.dream(aggregator, {}, False)
    page = aggregator.vault.read(PAGE)
    assert page.count("Never force-push") == 1
    assert "## Rules\n\n- Never force-push to main. ([[Projects/homelab/memory#^m-" in page
    assert packet(aggregator, tmp_path).count("- Never force-push") == 1


def test_lessons_that_were_learned_in_a_project_are_in_its_packet(aggregator, tmp_path):
    note(
        aggregator,
        "Check it",
        failed("npm run tests", 'Missing script: "tests"'),
        worked("npm run test"),
    )
    compose = (
        failed("docker-compose up", "docker-compose: command not found"),
        worked("docker compose up"),
    )
    note(aggregator, "Start it", *compose)
    note(
        aggregator,
        "Get it",
        failed("apt install jq", "Permission denied"),
        worked("sudo apt install jq"),
        project="other",
    )
    operations.dream(aggregator, {}, False)
    assert "Use `npm run test`" in aggregator.vault.read("Projects/homelab/memory.md")
    lessons = packet(aggregator, tmp_path).partition("Lessons of this project:")[2]
    assert "`npm run test`" in lessons
    assert "`docker compose up`" in lessons
    assert "apt" not in lessons
