import pytest

from fleetmem.core.memory import items
from tests.support.changes import applied

MEMORY, OF_PROJECT = "Meta/memory.md", "Projects/lab/memory.md"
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
