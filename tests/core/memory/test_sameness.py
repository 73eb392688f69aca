"""Which two texts are one fact."""

import pytest

from tests.support.changes import applied


def stored_in_turn(first, second):
    one = applied(None, "fact", text=first)
    return one, applied(one.text, "fact", text=second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Offset is -5", "Offset is 5"),
        ("Offset is +5", "Offset is -5"),
        ("Offset is \u22125", "Offset is 5"),
        ("Offset=-5", "Offset=5"),
        ("Wait .5 s", "Wait 5 s"),
        ("The limit is 1.500", "The limit is 1,500"),
        ("Use disks 1.5", "Use disks 1, 5"),
        ("Keep 5% free", "Keep 5 free"),
        ("Media is in /mnt/Data", "Media is in /mnt/data"),
        ("Media is in /mnt/data", "Media is in mnt/data"),
        ("Media is in `~/a-b`", "Media is in `~/a/b`"),
        ("Edit src/App", "Edit src/app"),
        ("Edit README.md", "Edit readme.md"),
        ("Edit .env", "Edit env"),
        ("Copy with -R", "Copy with -r"),
    ],
)
def test_a_sign_a_point_or_a_path_tells_facts_apart(first, second):
    one, two = stored_in_turn(first, second)
    assert two.id != one.id
    assert two.text.count("^m-") == 2


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Offset is -5", "offset  is -5."),
        ("Offset is -5", "OFFSET IS \u22125!"),
        ("The port is 80.", "the port is 80"),
        ("Media is in /mnt/Data.", "media is in `/mnt/Data`"),
        ("Media is in /mnt/data/", "Media is in /mnt/data"),
        ("See /mnt/data. It is full", "See /mnt/data, it is full"),
        ("Read/write is slow", "read/write is slow"),
        ("Compose.yml is new", "compose.yml is new"),
        ("It is well-known - really", "It is well known, really?"),
        ("We run 1.5.", "we run 1.5"),
    ],
)
def test_sentence_case_spacing_and_final_punctuation_do_not(first, second):
    one, two = stored_in_turn(first, second)
    assert two == one
    assert applied(None, "fact", text=second).id == one.id
