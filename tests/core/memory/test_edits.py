import pytest
from hypothesis import given
from hypothesis import strategies as st

from fleetmem.core.memory import edits, items, states
from fleetmem.core.memory.change import Author, Conflict, Refused
from fleetmem.core.memory.versions import version_of
from tests.support.changes import applied, made, only_adds_lines

MEMORY, LESSONS = "Meta/memory.md", "Meta/lessons.md"
HAND_KEPT = (
    "\ufeff---\r\n# kept by hand\r\ncreated: 2024-01-05\r\nup: '[[Home]]'  # parent\r\n---\r\n"
    "# Memory\r\n\r\n## decisions:\r\n* We use btrfs\r\n  on the NAS.\r\n\r\n---\r\n\r\n"
    "## Scripts\r\n```sh\r\n## Risks\r\n- not an item\r\n```\r\nLast words\t \r\n"
)
WRITES = [
    ("fact", {"text": "We chose restic.", "category": "decision"}),
    ("fact", {"text": "One disk has no mirror.", "category": "risk"}),
    ("lesson", {"text": "Quote paths.", "topic": "Scripts"}),
    ("log", {"text": "Restarted nginx."}),
    ("state", {"focus": "Backups", "milestones": ["Done"], "reminders": ["Renew"]}),
    ("append", {"path": MEMORY, "text": "One\nTwo"}),
    ("objective", {"text": "Ship."}),
    ("add_task", {"title": "Test restores", "goal": "Backups", "description": "All of them"}),
    ("journal", {"text": "Moved it.\n\nTwice.", "next_steps": ["Check"]}),
]


def texts(note, path=MEMORY):
    return [item.text for item in items.parse(path, note)]


@pytest.mark.parametrize(("kind", "fields"), WRITES)
def test_a_hand_kept_note_keeps_every_byte_and_its_line_endings(kind, fields):
    after = applied(HAND_KEPT, kind, **fields).text
    assert len(after) > len(HAND_KEPT)
    assert only_adds_lines(HAND_KEPT, after)
    assert "\n" not in after.replace("\r\n", "")


def test_a_fact_joins_the_heading_that_a_person_made_for_its_category():
    after = applied(HAND_KEPT, "fact", text="We chose restic.").text
    assert "  on the NAS.\r\n- 2026-10-11: We chose restic. (from desk, codex) ^m-" in after


def test_a_fact_links_to_its_session():
    origin = edits.Origin("desk", "Sessions/2026-10/Port.md")
    [item] = items.parse(MEMORY, applied(None, "fact", origin=origin, text="Port 8920.").text)
    assert (item.source, item.source_path) == ("desk, codex", "Sessions/2026-10/Port")


def test_the_same_words_are_stored_once_even_if_a_person_typed_them():
    again = applied(HAND_KEPT, "fact", text="we use BTRFS on the nas")
    assert again.text == HAND_KEPT
    assert again.id == items.parse(MEMORY, HAND_KEPT)[0].id


def test_two_hosts_give_one_fact_the_same_id():
    ids = {applied(None, "fact", origin=edits.Origin(h), text="Port 8920").id for h in "ab"}
    assert len(ids) == 1


def test_a_corrected_fact_does_not_share_its_id_with_the_old_words():
    first = applied(None, "fact", text="Port 8920")
    after = applied(first.text.replace("8920", "8921"), "fact", text="Port 8920").text
    assert len({item.id for item in items.parse(MEMORY, after)}) == 2


def test_each_session_has_its_own_facts():
    path, note = "Meta/session-notes.md", None
    for session in ("a", "b", "a"):
        author = Author("codex", session)
        note = applied(note, "fact", path, author=author, text="Use tmp", scope="session").text
    assert [item.owner for item in items.parse(path, note)] == ["a", "b"]


@pytest.mark.parametrize("ending", ["```\nopen fence\n", "%% open comment\n", "<!-- open", "- old"])
def test_a_fact_is_found_again_however_the_note_ends(ending):
    assert "New" in texts(
        applied(f"# Memory\n\n## Project facts\n{ending}", "fact", text="New").text
    )


PIECES = [
    "# T",
    "## Risks",
    "### Project facts",
    "- a",
    "\t* b",
    "c",
    "",
    "---",
    "```",
    "> q",
    "|y|",
]


@given(
    st.lists(st.sampled_from(PIECES), max_size=10),
    st.text("ab #^-[]()`%<!>:\n\\", min_size=1).map("x {}".format),
)
def test_any_fact_in_any_note_reads_back_and_leaves_the_other_items_alone(lines, text):
    note = "".join(line + "\n" for line in lines)
    change = made("fact", text=text)
    edited = edits.apply(change, MEMORY, note, edits.Origin("desk"))
    found = items.parse(MEMORY, edited.text)
    assert only_adds_lines(note, edited.text)
    assert [item.text for item in found if item.id == edited.id] == [change.fields["text"]]
    assert [item.text for item in found if item.id != edited.id] == texts(note)


def test_forgetting_takes_out_the_items_lines_and_no_others():
    item_id = items.parse(MEMORY, HAND_KEPT)[0].id
    after = applied(HAND_KEPT, "forget", item=item_id).text
    assert after == HAND_KEPT.replace("* We use btrfs\r\n  on the NAS.\r\n", "")
    with pytest.raises(Refused, match="no memory item"):
        applied(after, "forget", item=item_id)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# M\n\n## A\n- a ^m-1\n\n## B\n- b\n", "# M\n\n## B\n- b\n"),
        ("# M\n\n## Session s\n\n### A\n- a ^m-1\n", "# M\n"),
        ("## A\nMine.\n- a ^m-1\n\n## Empty\n", "## A\nMine.\n\n## Empty\n"),
    ],
)
def test_forgetting_leaves_no_empty_heading(before, after):
    assert applied(before, "forget", item="m-1").text == after


def test_forgetting_the_first_line_keeps_the_byte_order_mark():
    assert applied("\ufeff- a ^m-1\n- b\n", "forget", item="m-1").text == "\ufeff- b\n"


def test_rewording_keeps_the_id_and_the_place():
    after = applied("- a ^m-1\n- b\n", "reword", item="m-1", text="c").text
    assert after == "- 2026-10-11: c (from desk, codex) ^m-1\n- b\n"


def test_lessons_gather_under_their_topic():
    note = None
    for text, topic in (("A.", "Shell"), ("B.", None), ("C.", "shell")):
        note = applied(note, "lesson", LESSONS, text=text, topic=topic).text
    found = [(item.topic, item.text) for item in items.parse(LESSONS, note)]
    assert found == [("Shell", "A."), ("Shell", "C."), ("General", "B.")]


def test_the_log_is_newest_first_even_when_an_old_line_arrives_late():
    note = None
    for day, text in ((11, "b"), (13, "d"), (9, "a"), (11, "c")):
        note = applied(note, "log", at=f"2026-10-{day:02}T10:00:00Z", text=text).text
    assert note == (
        "# Agent log\n\n## 2026-10-13\n- **codex** (desk): d\n\n"
        "## 2026-10-11\n- **codex** (desk): c\n- **codex** (desk): b\n\n"
        "## 2026-10-09\n- **codex** (desk): a\n"
    )


def test_each_host_keeps_its_own_state():
    note = applied(None, "state", focus="A", milestones=["m"], reminders=["Renew the cert"]).text
    laptop = edits.Origin("laptop")
    note = applied(note, "state", origin=laptop, focus="B", milestones=[], reminders=["x"]).text
    later = "2026-10-12T00:00:00Z"
    note = applied(note, "state", at=later, focus="C", milestones=["n"], done=["cert"]).text
    assert states.parse(note) == [
        states.State("desk", "C", later, ["2026-10-12: n", "2026-10-11: m"], []),
        states.State("laptop", "B", "2026-10-11T09:43:45Z", [], ["x"]),
    ]


def test_words_that_fit_two_reminders_remove_neither():
    note = applied(None, "state", milestones=[], reminders=["Renew cert", "Renew domain"]).text
    with pytest.raises(Refused, match="2 reminders"):
        applied(note, "state", milestones=[], done=["renew"])


@pytest.mark.parametrize("version", [None, version_of("older")])
def test_overwriting_needs_the_version_that_was_read(version):
    with pytest.raises(Conflict):
        applied("old\n", "write", path=MEMORY, text="new\n", version=version)


def test_an_overwritten_note_keeps_its_encoding():
    after = applied(HAND_KEPT, "write", path=MEMORY, text="a\nb\n", version=version_of(HAND_KEPT))
    assert after.text == "\ufeffa\r\nb\r\n"


def test_a_generated_note_is_not_overwritten():
    note = "---\nfleetmem_type: session\n---\ntext\n"
    with pytest.raises(Refused, match="generated"):
        applied(note, "write", path=MEMORY, text="new", version=version_of(note))


@pytest.mark.parametrize(
    ("note", "text", "expected"),
    [(None, "a", "a\n"), ("a", "b", "a\n\nb\n"), ("- a\n", "- b\n", "- a\n- b\n")],
)
def test_appended_text_starts_a_paragraph_or_goes_on_with_a_list(note, text, expected):
    assert applied(note, "append", path=MEMORY, text=text).text == expected


@pytest.mark.parametrize(
    "above",
    ["## Reminders", "# Reminders", "## Open reminders:", "## laptop\n### Reminders"],
)
def test_any_reminder_that_agents_are_shown_can_be_marked_done(above):
    note = f"{above}\n* Buy zip ties\n  at the market\n* Call home\n"
    after = applied(note, "state", milestones=[], focus="NAS move", done=["zip ties"]).text
    assert after.startswith(f"{above}\n* Call home\n")
    assert states.parse(after)[0].focus == "NAS move"


def test_of_two_like_reminders_this_hosts_own_is_done_first():
    typed = "## Reminders\n- Renew the domain\n"
    note = applied(typed, "state", milestones=[], reminders=["Renew the key"]).text
    after = applied(note, "state", milestones=[], done=["renew"]).text
    assert after.startswith(typed)
    assert "the key" not in after


def test_only_a_projects_facts_are_headed_project_facts():
    note = applied(applied(None, "fact", text="One").text, "fact", text="Two").text
    assert [(i.topic, i.category) for i in items.parse(MEMORY, note)] == [
        ("General facts", "project_fact")
    ] * 2
    in_project = applied(None, "fact", to="Projects/a/memory.md", text="One", scope="project")
    assert "## Project facts" in in_project.text
