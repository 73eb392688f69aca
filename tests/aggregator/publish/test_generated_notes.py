"""Generated notes, and what people do to them."""

import os
import re

import pytest
import yaml

from fleetmem.aggregator.api import operations
from fleetmem.aggregator.publish import publisher
from fleetmem.aggregator.publish.kinds import tables
from fleetmem.core.errors import FleetmemError
from fleetmem.core.notes import properties
from tests.support.fleet import modification_times
from tests.support.local import events, note_of, push, session


def rebuild(aggregator):
    return operations.rebuild(aggregator, None, new_vault=False)["written"]


def notes_holding(aggregator, text):
    return [path for path in aggregator.vault.root.rglob("*.md") if text in path.read_text()]


def broken_links(aggregator):
    root = aggregator.vault.root
    targets = {
        target
        for note in root.rglob("*.md")
        for target in re.findall(r"(?<!\\)\[\[([^|\]\\]+)", properties.split(note.read_text())[1])
    }
    assert targets
    return [t for t in targets if not (root / t).is_file() and not (root / f"{t}.md").is_file()]


def test_titles_of_any_kind_give_safe_distinct_names(aggregator):
    titles = [
        "a/b: c?",
        "x" * 300,
        "Same",
        "same",
        "../../up",
        "[[link]] | #tag",
        "CON",
        "日本語" * 40,
    ]
    headers = [session(title=title) for title in titles]
    for header in headers:
        push(aggregator, header, events("hello"), publish=False)
    publisher.publish_all(aggregator)
    notes = [note_of(aggregator, header) for header in headers]
    assert {note.parent for note in notes} == {aggregator.vault.root / "Sessions/2026-10"}
    assert len({note.name.casefold() for note in notes}) == len(titles)
    assert not any(re.search(r'[\\:*?"<>|#^\[\]]', note.name) for note in notes)
    assert all(yaml.safe_load(note.read_text().split("---\n")[1])["title"] for note in notes)
    assert broken_links(aggregator) == []


def test_added_text_and_properties_survive_pushes_and_a_rebuild(aggregator):
    header = session(title="First title")
    push(aggregator, header, events("one", {"type": "reply", "text": "two"}))
    note = note_of(aggregator, header)
    text = note.read_text().replace("---\n", "---\nrating: 5 # mine\n", 1)
    note.write_text(text.replace("\none\n", "\none\n\nIn the middle.\n") + "At the end.\n")
    note.chmod(0o640)
    push(aggregator, header | {"title": "Second title"}, events("three", first=2))
    assert rebuild(aggregator) == 0
    assert notes_holding(aggregator, "three") == [note]
    for kept in ("rating: 5 # mine", "In the middle.", "At the end.", "# Second title"):
        assert note.read_text().count(kept) == 1
    assert note.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("destination", "as_copy"),
    [
        ("Elsewhere/Renamed.md", False),
        ("Elsewhere/Renamed.md", True),
        ("Sessions/2026-10/Renamed.md", True),
    ],
)
def test_a_moved_note_stays_the_one_note(aggregator, destination, as_copy):
    header = session(title="Moved")
    push(aggregator, header, events("first words"))
    note, moved = note_of(aggregator, header), aggregator.vault.root / destination
    moved.parent.mkdir(exist_ok=True)
    if as_copy:  # as a sync tool delivers it
        moved.write_bytes(note.read_bytes())
        note.unlink()
    else:
        note.rename(moved).write_text(moved.read_text() + "Mine.\n")
    push(aggregator, header, events("later words", first=1))
    assert notes_holding(aggregator, "first words") == notes_holding(aggregator, "later words")
    assert notes_holding(aggregator, "later words") == [moved]
    assert broken_links(aggregator) == []


def test_links_follow_a_note_that_moved_without_another_push(aggregator):
    header = session()
    push(aggregator, header, events("one"))
    aggregator.catalog.refresh()
    note_of(aggregator, header).rename(aggregator.vault.root / "Favourite.md")
    aggregator.catalog.refresh()
    publisher.publish(aggregator)
    assert "[[Favourite\\|" in aggregator.vault.read("Meta/session-history.md")


def test_a_note_of_the_users_in_our_notes_place_is_left_alone(aggregator):
    header = session()
    push(aggregator, header, events("one"))
    note = note_of(aggregator, header)
    note.write_text("Entirely mine.\n")
    push(aggregator, header, events("two", first=1))
    assert note.read_text() == "Entirely mine.\n"
    assert "two" in note_of(aggregator, header).read_text()


def test_a_long_session_is_split_and_a_new_message_leaves_middle_parts_alone(aggregator):
    header = session()
    push(aggregator, header, events(*(f"Prompt {n}: " + "word " * 2000 for n in range(40))))
    parts = sorted(note_of(aggregator, header).parent.glob("* part *.md"))
    assert len(parts) == 3
    before = modification_times(aggregator.vault.root)
    push(aggregator, header | {"steps": 41}, events("The latest", first=40))
    after = modification_times(aggregator.vault.root)
    assert [before[part] == after[part] for part in parts] == [True, True, False]
    assert broken_links(aggregator) == []


def test_a_busy_month_is_paged_and_months_are_linked(aggregator, monkeypatch):
    monkeypatch.setattr(tables, "MAX_ROWS", 3)
    headers = [session(started_at=f"2026-10-0{day}T10:00:00Z") for day in range(1, 8)]
    headers += [
        session(started_at="2025-01-01T00:00:00Z"),
        session(started_at=None, updated_at=None),
    ]
    for header in headers:
        push(aggregator, header, publish=False)
    publisher.publish_all(aggregator)
    pages = "".join(
        p.read_text() for p in aggregator.vault.root.glob("Sessions/*/*.md") if "(" not in p.name
    )
    assert [pages.count(header["id"]) for header in headers] == [1] * 9
    history = aggregator.vault.read("Meta/session-history.md")
    assert [header["id"] in history for header in headers[:7]] == [False] * 4 + [True] * 3
    assert properties.read(history)["total-steps"] == 18
    assert broken_links(aggregator) == []


def test_rebuild_restores_deleted_notes_byte_for_byte(aggregator):
    push(aggregator, session(), events("one", {"type": "command", "text": "ls", "failed": True}))
    files = [path for path in aggregator.vault.root.glob("[!.]*/**/*") if path.is_file()]
    before = {path: path.read_bytes() for path in files}
    for path in files:
        path.unlink()
    rebuild(aggregator)
    assert {path: path.read_bytes() for path in files} == before
    views = yaml.safe_load(aggregator.vault.read("Sessions/Sessions.base"))["views"]
    assert {view["type"] for view in views} == {"table"}


def test_a_note_that_cannot_be_written_holds_up_no_other_and_no_link_is_followed(
    aggregator, tmp_path
):
    outside = tmp_path / "outside"
    outside.mkdir()
    blocked = aggregator.vault.root / "Sessions/2025-01"
    blocked.symlink_to(outside)
    old, new = session(started_at="2025-01-05T00:00:00Z"), session()
    push(aggregator, old, events("old"), publish=False)
    with pytest.raises(FleetmemError, match="is a link"):
        push(aggregator, new, events("new"))
    assert note_of(aggregator, new).exists()
    assert os.listdir(outside) == []
    blocked.unlink()
    publisher.publish_all(aggregator)
    assert note_of(aggregator, old).exists()
    assert broken_links(aggregator) == []


def test_an_edit_made_while_a_note_is_being_written_is_kept(aggregator):
    note = aggregator.vault.root / "Racing.md"
    note.write_text("start\n")

    def change(text):
        if "theirs" not in text:
            note.write_text(text + "theirs\n")
        return text + "ours\n"

    aggregator.vault.update("Racing.md", change)
    assert note.read_text() == "start\ntheirs\nours\n"
