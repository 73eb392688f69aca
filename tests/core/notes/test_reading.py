import pytest

from fleetmem.core.memory import items
from fleetmem.core.notes.reading import readable

NOTE = "## Decisions\n- The café’s NAS runs btrfs\n- Second\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_note_gives_the_same_items_however_it_was_saved(encoding, ending):
    found = items.parse("Meta/memory.md", readable(NOTE.replace("\n", ending).encode(encoding)))
    assert [(item.category, item.text) for item in found] == [
        ("decision", "The café’s NAS runs btrfs"),
        ("decision", "Second"),
    ]


def test_one_bad_byte_does_not_garble_the_rest():
    assert readable("café ".encode() + b"\xff") == "café \ufffd"
    assert readable("plain \ufffd".encode()) == "plain \ufffd"
