import os
import random
import sqlite3
from contextlib import closing

import pytest

from fleetmem.core import sqlite
from fleetmem.core.errors import FleetmemError
from fleetmem.core.index import IndexDamaged, NoteIndex, database, pointers, relevance
from tests.support.indexed_notes import add_session, said


@pytest.fixture
def path(tmp_path):
    """An index of forty sessions and one fact, in a folder whose name is not safe in a URI."""
    file = tmp_path / "odd ?#% name" / "index.db"
    with NoteIndex(file) as index:
        for number in range(40):
            add_session(index, f"s{number}", said(f"heron number{number} " * 30))
        index.update("Meta/memory.md", "- Jellyfin listens on port 8920.")
    return file


def test_only_its_owner_may_read_it(path):
    assert os.stat(path).st_mode & 0o777 == 0o600


def test_a_missing_index_reads_as_empty_and_is_not_created(tmp_path):
    with NoteIndex(tmp_path / "index.db", readonly=True) as index:
        assert (index.is_built, index.search("heron"), index.items()) == (False, [], [])
    assert list(tmp_path.iterdir()) == []


def test_a_reader_is_not_blocked_and_sees_changes_at_their_commit(path):
    with NoteIndex(path) as writer, NoteIndex(path, readonly=True) as reader:
        writer.update("new.md", "egret")
        assert reader.search("egret") == []
        writer.commit()
        assert len(reader.search("egret")) == 1


def test_an_error_undoes_what_was_not_committed(path):
    with pytest.raises(KeyError), NoteIndex(path) as index:
        index.update("new.md", "egret")
        raise KeyError
    with NoteIndex(path, readonly=True) as index:
        assert "new.md" not in index.paths()


def test_another_version_is_not_read_and_a_writer_starts_afresh(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute(f"PRAGMA user_version = {database.VERSION + 1}")
    with NoteIndex(path, readonly=True) as index:
        assert not index.is_built
    with NoteIndex(path) as index:
        assert index.paths() == set()


def test_a_file_that_is_no_database_is_reported_to_readers_and_replaced_by_a_writer(path):
    path.write_bytes(b"garbage " * 1000)
    with pytest.raises(IndexDamaged, match="rebuilt"):
        NoteIndex(path, readonly=True)
    with NoteIndex(path) as index:
        index.update("new.md", "egret")
        assert len(index.search("egret")) == 1


@pytest.mark.parametrize("fill", ["zeros", "noise"])
def test_damage_to_any_page_is_named_as_damage_or_goes_unread(path, fill):
    whole, page = path.read_bytes(), 4096
    noise = random.Random(1)
    reported = 0
    for start in range(0, len(whole), page):
        damage = bytes(page) if fill == "zeros" else noise.randbytes(page)
        sqlite.discard(path)
        path.write_bytes(whole[:start] + damage + whole[start + page :])
        try:
            with NoteIndex(path, readonly=True) as index:
                assert len(index.search("heron", limit=50)) == 40
                assert len(relevance.relevant_items(index, "jellyfin port")) == 1
        except IndexDamaged:
            reported += 1
    assert reported > 5


def test_a_folder_in_its_place_is_a_fault_but_not_damage(tmp_path):
    with pytest.raises(FleetmemError, match="cannot be used") as raised:
        NoteIndex(tmp_path)
    assert not isinstance(raised.value, IndexDamaged)


@pytest.mark.parametrize("how", ["removed", "rewritten"])
def test_purge_leaves_nothing_of_removed_text_in_any_file(path, how):
    word = "zqxjkvbwq"
    events = [
        *said(f"The word is {word}.", f"Noted {word}."),
        {"type": "command", "text": f"mount {word}", "failed": True, "error": f"no such {word}"},
        {"type": "command", "text": f"sudo mount {word}"},
    ]

    def stored():
        return b"".join(file.read_bytes() for file in path.parent.iterdir())

    with NoteIndex(path) as index, NoteIndex(path, readonly=True) as idle_reader:
        with index.snapshot() as db:
            db.execute("PRAGMA secure_delete = OFF")  # as most builds but Debian's have it
        add_session(index, "leak", events, title=word)
        index.update("Meta/lessons.md", f"## {word}\n- Never say {word}.")
        index.commit()
        assert word.encode() in stored()
        if how == "removed":
            index.remove("Sessions/leak.md")
            index.remove("Meta/lessons.md")
        else:
            add_session(index, "leak", said("The word is gone."))
            index.update("Meta/lessons.md", "- Never say it.")
        index.purge()
        assert word[1:].encode() not in stored()  # FTS5 may share a word's first letters
        assert len(idle_reader.search("heron", limit=50)) == 40


def test_purge_says_so_when_a_reader_keeps_removed_text_alive(path, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.01)
    with NoteIndex(path) as index, NoteIndex(path, readonly=True) as reader, reader.snapshot():
        reader.paths()
        index.remove("Sessions/s1.md")
        with pytest.raises(FleetmemError, match="still reading"):
            index.purge()


class WithoutFts5(sqlite3.Connection):
    """Fails as a build without the module does."""

    def execute(self, sql, *values):
        if "fts5" in sql or " words" in sql:
            raise sqlite3.OperationalError("no such module: fts5")
        return super().execute(sql, *values)


def lose_fts5(monkeypatch):
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda *a, **k: connect(*a, factory=WithoutFts5, **k))


def test_without_fts5_memory_works_and_search_says_what_is_missing(tmp_path, monkeypatch):
    lose_fts5(monkeypatch)
    assert not database.has_fts5()
    with NoteIndex(tmp_path / "index.db") as index:
        add_session(index, "one", said("Move jellyfin to port 8920."))
        index.update("Meta/memory.md", "- Jellyfin listens on port 8920.")
        index.purge()
        assert len(relevance.relevant_items(index, "jellyfin port")) == len(index.sessions()) == 1
        assert pointers.relevant_notes(index, "jellyfin port 8920") == []
        with pytest.raises(FleetmemError, match="FTS5"):
            index.search("jellyfin")
        index.remove("Sessions/one.md")
        assert index.sessions() == []
    monkeypatch.undo()
    with NoteIndex(tmp_path / "index.db") as index:
        assert index.searchable
        assert index.paths() == set()  # so that its owner fills it again


def test_an_index_made_with_fts5_still_gives_its_items_without(path, monkeypatch):
    lose_fts5(monkeypatch)
    with NoteIndex(path, readonly=True) as index:
        assert len(relevance.relevant_items(index, "jellyfin port")) == 1
        assert pointers.relevant_notes(index, "heron number7 number8") == []
        with pytest.raises(FleetmemError, match="Search needs"):
            index.search("heron")


def test_setting_what_is_already_set_writes_nothing(path):
    with NoteIndex(path) as index:
        index.set_meta("name", "value")
    before = os.stat(path).st_mtime_ns
    with NoteIndex(path) as index:
        index.set_meta("name", "value")
    assert os.stat(path).st_mtime_ns == before
