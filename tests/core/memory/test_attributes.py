import pytest

from fleetmem.core.memory import edits, items
from fleetmem.core.memory.change import Refused
from tests.support.changes import DESK, applied, made

MEMORY, OF_PROJECT = "Meta/memory.md", "Projects/lab/memory.md"
LESSONS = "Meta/lessons.md"
TEXT = "The NAS spins down its disks at night."


def test_cues_stand_under_their_item_and_are_no_part_of_its_words():
    plain = applied(None, "fact", text=TEXT)
    cued = applied(None, "fact", text=TEXT, cues=["why is [[it]] slow", "the share hangs"])
    [item] = items.parse(MEMORY, cued.text)
    assert (item.id, item.text) == (plain.id, TEXT)
    assert item.cues == "why is [[it]] slow; the share hangs"
    assert "\n  - cues: why is " in cued.text
    assert "[[it]]" not in cued.text


@pytest.mark.parametrize(
    "typed",
    [
        "  - cues: share hangs; slow mornings\n",
        "\t* Cue: share hangs\r\n\t* CUE: slow mornings\r\n",
        "    - **Cues:** share hangs;\n      slow mornings\n",
        "  - cues:: share hangs; slow mornings",
    ],
)
def test_cues_that_a_person_types_leave_the_item_its_id(typed):
    [item] = items.parse(MEMORY, f"- {TEXT}\n{typed}")
    assert (item.id, item.text) == (items.derived_id(TEXT), TEXT)
    assert item.cues == "share hangs; slow mornings"


def test_other_sub_bullets_stay_words_of_the_item():
    [item] = items.parse(MEMORY, f"- {TEXT}\n  - cues: share hangs\n  - cue balls are white\n")
    assert (item.text, item.cues) == (f"{TEXT} cue balls are white", "share hangs")


def test_rewording_keeps_the_cues():
    first = applied(None, "fact", text=TEXT, cues=["share hangs"])
    [item] = items.parse(
        MEMORY, applied(first.text, "reword", item=first.id, text="It sleeps.").text
    )
    assert (item.id, item.text, item.cues) == (first.id, "It sleeps.", "share hangs")


def test_a_lesson_of_a_project_stands_in_its_memory_under_one_heading():
    note = "---\nproject_id: lab\n---\n## Lessons learned:\n- Quote paths.\n## Risks\n- One disk.\n"
    after = applied(note, "lesson", to=OF_PROJECT, text="Run the linter first.", scope="project")
    found = [(item.text, item.kind, item.scope) for item in items.parse(OF_PROJECT, after.text)]
    assert found == [
        ("Quote paths.", "lesson", "project"),
        ("Run the linter first.", "lesson", "project"),
        ("One disk.", "fact", "project"),
    ]


@pytest.mark.parametrize(
    "pattern", ["zfs destroy *", r"rm * /a/*/b/* \* 'c  d\\' '`<%' __e__", "a '[[b]]' '^m-1'"]
)
def test_a_guard_reads_back_as_it_was_given_and_leaves_the_item_its_id(pattern):
    given = made("lesson", text=TEXT, guard=pattern, machine="my_nas", ask=True)
    note = edits.apply(given._replace(from_cli=True), LESSONS, None, DESK).text
    [item] = items.parse(LESSONS, note)
    assert (item.text, item.guards, item.machine, item.asks) == (TEXT, pattern, "my_nas", True)
    assert item.id == applied(None, "lesson", to=LESSONS, text=TEXT).id


@pytest.mark.parametrize(
    "typed",
    [
        "  - machine: nas\n  - guard: `zfs destroy *`\n  - ask: yes\n",
        "\t* On: [[Hosts/nas|the NAS]]\r\n\t* **Guard:** zfs destroy \\*\r\n\t* Ask: True\r\n",
        "    - ask:: yes\n    - guard:: “zfs destroy *” ^a1b2c3\n    - on:: `nas`",
        "  - guard: zfs\n    destroy *\n  - on: nas.\n  - ask: yes\n",
    ],
)
def test_a_guard_that_a_person_types_is_the_same(typed):
    [item] = items.parse(LESSONS, f"- {TEXT}\n{typed}")
    assert (item.id, item.guards) == (items.derived_id(TEXT), "zfs destroy *")
    assert (item.machine, item.asks) == ("nas", True)


def test_prose_that_starts_like_an_attribute_stays_words():
    [item] = items.parse(MEMORY, "- Pay rent\n  - on: the first\n  - ask: yes\n")
    assert (item.text, item.machine, item.asks) == ("Pay rent on: the first ask: yes", "", False)


def test_a_known_lesson_gains_a_guard_and_the_same_words_elsewhere_are_another_item():
    def add(note, **fields):
        given = made("lesson", text=TEXT, **fields)._replace(from_cli=True)
        return edits.apply(given, LESSONS, note, DESK).text

    note = add(add(f"1. {TEXT}\r\n", guard="a *", machine="nas"), guard="b *", machine="NAS")
    assert note == f"1. {TEXT}\r\n   - machine: nas\r\n   - guard: `a *`\r\n   - guard: `b *`\r\n"
    assert add(note, guard="a *", machine="nas") == add(note) == note
    found = items.parse(LESSONS, add(add(note, guard="a *", machine="pi"), guard="a *"))
    assert [item.machine for item in found] == ["nas", "pi", ""]
    assert len({item.id for item in found}) == 3
    with pytest.raises(Refused, match="has a guard that refuses"):
        add(note, guard="a *", machine="nas", ask=True)


def test_an_agents_own_notes_carry_no_guard():
    found = items.of_native_text("- Never.\n  - guard: `ls *`\n", None)
    assert [item.guards for item in found] == [""]
