import pytest
from hypothesis import given
from hypothesis import strategies as st

from fleetmem.core.notes import properties

NOTE = """---
# my comment
title: 'It''s # here'   # why
created: 2026-03-01
"odd: key": "a\\tb \\u00e9"
project: "[[Name]]"
steps:\t19
ratio: 0.5
done: True
empty:
tags: [a, "b, c", 'd'] # flow
aliases:
- one # first
# between
-   "two"
wrapped: a long
  line
block: |
  x
  y
nested:
  steps: 1

---
Body
---
"""
VALUES = {
    "title": "It's # here",
    "created": "2026-03-01",
    "odd: key": "a\tb é",
    "project": "[[Name]]",
    "steps": 19,
    "ratio": 0.5,
    "done": True,
    "empty": None,
    "tags": ["a", "b, c", "d"],
    "aliases": ["one", "two"],
    "wrapped": "a long line",
    "block": "x\ny\n",
    "nested": None,
}
AS_SAVED = pytest.mark.parametrize("note", [NOTE, "\ufeff" + NOTE.replace("\n", "\r\n")])


@AS_SAVED
def test_properties_are_read_as_people_write_them(note):
    assert properties.read(note) == VALUES
    assert properties.split(note)[1].split() == ["Body", "---"]


@AS_SAVED
def test_an_update_changes_no_byte_outside_the_value(note):
    assert properties.update(note, {k: v for k, v in VALUES.items() if v is not None}) == note
    expected = note.replace("steps:\t19", "steps: 20").replace("'It''s # here'", "New")
    assert properties.update(note, {"steps": 20, "title": "New"}) == expected


def test_comments_outlive_their_key():
    result = properties.update(NOTE, {"aliases": None})
    assert "# flow\n# first\n# between\nwrapped:" in result


def test_a_block_is_made_only_when_needed():
    assert properties.update("a\n", {"b": None}) == "a\n"
    assert properties.update("\ufeffa\r\n", {"b": 1}) == "\ufeff---\r\nb: 1\r\n---\r\na\r\n"
    assert properties.split("---\nnever closed\n") == ("", "---\nnever closed\n")


def test_a_repeated_key_ends_up_once():
    assert properties.update("---\na: 1\na: 2\n---\n", {"a": 3}) == "---\na: 3\n---\n"


@pytest.mark.parametrize(
    ("value", "written"),
    [
        ("claude-code", "claude-code"),
        ("2026-10-11T09:43:45", "2026-10-11T09:43:45"),
        ("2026-02-31", '"2026-02-31"'),
        ("no", '"no"'),
        ("12", '"12"'),
        ("<% a\n---", '"<\\u200b% a\\n---"'),
    ],
)
def test_only_words_and_dates_stay_bare(value, written):
    note = properties.update("", {"a": value})
    assert note == f"---\na: {written}\n---\n"
    assert properties.read(note) == {"a": value}


@given(st.lists(st.sampled_from([*"a:-#[]{},'\"\\|> \t\r\n", "\na: ", "\n- ", "\\U", "\n---\n"])))
def test_broken_yaml_is_read_and_updated_without_error(pieces):
    note = "---\n" + "".join(pieces) + "\n---\nbody"
    assert "".join(properties.split(note)) == note
    before = properties.read(note)
    assert properties.read(properties.update(note, {"ours": 1})).keys() == {*before, "ours"}
