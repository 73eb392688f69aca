import json

import pytest

from fleetmem.aggregator.export import notebooklm
from fleetmem.aggregator.publish import publisher
from fleetmem.core.errors import FleetmemError
from tests.support import stores
from tests.support.fleet import Aggregator, files_holding
from tests.support.local import PROJECT, events, push, session
from tests.support.planted import plant


def test_export_then_import_into_a_new_aggregator_gives_the_same_sessions(served, tmp_path):
    desk, laptop = served.add_host("desk"), served.add_host("laptop")
    for sample in ("claude-code", "codex", "gemini-cli", "opencode"):
        stores.copy_sample(sample, desk.home)
    stores.copy_sample("codex", laptop.home)
    desk.sync()
    laptop.sync()
    exported = served.run("export", "sessions").stdout
    assert {json.loads(line)["host"] for line in exported.splitlines()} == {"desk", "laptop"}

    other = Aggregator(tmp_path / "other")
    assert "new aggregator" in other.run("import", stdin=exported).stderr
    other.serve()
    try:
        other.run("import", stdin=exported)
        assert other.run("export", "sessions").stdout == exported
    finally:
        other.stop()
    ours, theirs = served.session_notes(), other.session_notes()
    assert [note.read_text() for note in ours] == [note.read_text() for note in theirs]


def test_another_tool_feeds_the_vault_through_a_host_and_bad_lines_are_named(served):
    desk = served.add_host("desk")
    text, (secret,) = plant("Use ghp_{alnum:36} for the mirror")
    minimal = {
        "agent": "aider",
        "id": "1",
        "events": [{"type": "prompt", "text": text, "at": 1791711825}],
    }
    lines = ["\ufeff" + json.dumps(minimal), "", "{broken", json.dumps({**minimal, "id": 2})]
    done = desk.run("import", stdin="\r\n".join(lines), expect=1)
    assert done.stdout == "Imported 1 session.\n"
    assert "line 3 was skipped: it is not JSON" in done.stderr
    assert "line 4 was skipped: id of the session must be text" in done.stderr
    (note,) = served.session_notes(holding="for the mirror")
    assert note.parent.name == "2026-10"
    assert not files_holding(secret, desk.state, served.state, served.vault)


def test_packs_hold_curated_memory_redacted_and_no_transcript(aggregator):
    header = session(title="Jellyfin port", preview="RAW prompt")
    push(aggregator, header, events("RAW prompt", {"type": "reply", "text": "RAW reply"}))
    push(aggregator, session(title="RAW prompt as title", preview="RAW prompt as title, and more"))
    aggregator.archive.set_recap(f"claude-code:{header['id']}", "summary", "Moved it to 8920.")
    typed, (secret,) = plant("- Never paste ghp_{alnum:36} again\n")
    (aggregator.vault.root / "Meta/lessons.md").write_text(typed)
    (aggregator.vault.root / "Projects/homelab/memory.md").write_text("## Decisions\n- Use Caddy\n")
    fleet, project = notebooklm.packs(aggregator, None, 50)
    assert "## Lessons\n\n- Never paste" in fleet.text
    assert "## Decisions\n\n- Use Caddy" in project.text
    assert "Jellyfin port. Moved it to 8920." in project.text
    assert "RAW" not in project.text
    assert secret not in fleet.text
    assert notebooklm.packs(aggregator, [PROJECT], 50) == [project]


def test_packs_keep_within_the_limits_on_size_and_number(aggregator, monkeypatch):
    monkeypatch.setattr(notebooklm, "MAX_PACK_BYTES", 1000)
    for number in range(6):
        push(aggregator, session(project=f"p{number}", title=f"Work {number}"), publish=False)
    publisher.publish_all(aggregator)
    facts = [f"Fact number {number} is true" for number in range(100)]
    (aggregator.vault.root / "Meta/memory.md").write_text("".join(f"- {fact}\n" for fact in facts))
    made = notebooklm.packs(aggregator, None, 4)
    assert len(made) == 4
    assert max(len(pack.text.encode()) for pack in made) <= 1000
    whole = "".join(pack.text for pack in made)
    assert all(whole.count(text) == 1 for text in [*facts, *(f"Work {n}" for n in range(6))])
    with pytest.raises(FleetmemError, match="--project"):
        notebooklm.packs(aggregator, None, 2)
