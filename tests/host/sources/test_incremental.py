"""A cold read finds nothing that incremental reads missed, and damage crashes no source."""

import os
import random

import pytest

from fleetmem.host.sources import jsonl
from tests.support.damage import damage_store, grow_in_pieces, line_files
from tests.support.reading import Reading, read
from tests.support.stores import SAMPLE_NAMES, ClaudeSession, copy_sample

LINE_SAMPLES = [n for n in SAMPLE_NAMES if "opencode" not in n and "older/gemini" not in n]


@pytest.mark.parametrize("name", LINE_SAMPLES)
def test_stores_that_grow_in_random_pieces_read_as_cold(name, home):
    copy_sample(name, home)
    cold = read(home)
    for seed in range(5):
        reading = Reading(home)
        for _ in grow_in_pieces(home, random.Random(seed), rounds=6):
            reading.sync()
        if name.startswith("older/claude-code"):
            # A title that names a record of another file is only ever written after that record.
            for session in (*reading.sessions.values(), *cold.sessions.values()):
                session.header.pop("title", None)
        assert reading.snapshot() == cold.snapshot(), seed
        assert reading.problems == {}


@pytest.mark.parametrize("name", LINE_SAMPLES)
def test_a_read_just_after_the_first_line_loses_no_header(name, home):
    copy_sample(name, home)
    cold = read(home)
    contents = {path: path.read_bytes() for path in line_files(home)}
    for path, content in contents.items():
        path.write_bytes(content[: content.find(b"\n") + 1])
    reading = read(home)
    for path, content in contents.items():
        path.write_bytes(content)
    assert reading.sync().snapshot() == cold.snapshot()


def test_a_file_cut_at_any_byte_is_completed_by_the_next_read(home):
    path = ClaudeSession(home).prompt("Grüße").reply("Hi").path
    content = path.read_bytes().replace(b"\\u00fc", "ü".encode())
    cold = read(home).snapshot()
    for cut in range(len(content)):
        path.write_bytes(content[:cut])
        reading = read(home)
        assert reading.problems == {}, cut
        path.write_bytes(content)
        assert reading.sync().snapshot() == cold, cut


@pytest.mark.parametrize("whole_check_bytes", [2**22, 2**15], ids=["small", "large"])
class TestChanges:
    @pytest.fixture
    def session(self, home, monkeypatch, whole_check_bytes):
        monkeypatch.setattr(jsonl, "WHOLE_CHECK_BYTES", whole_check_bytes)
        return ClaudeSession(home).prompt("port 8096").command("cat log", "x" * 2**16)

    def test_a_file_that_only_grew_is_read_from_where_we_stopped(self, home, session):
        reading = read(home)
        session.reply("more")
        assert reading.sync().events_told == 1

    @pytest.mark.parametrize("grows", [False, True])
    def test_a_rewrite_that_keeps_size_and_date_is_seen(self, home, session, grows):
        reading, before = read(home), session.path.stat()
        # The kernel's file clock is coarse: wait for it to tick.
        content = session.path.read_bytes().replace(b"port 8096", b"port 8920")
        while session.path.stat().st_ctime_ns == before.st_ctime_ns:
            session.path.write_bytes(content)
        if grows:
            session.reply("more")
        os.utime(session.path, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert reading.sync().only.texts("prompt") == ["port 8920"]

    def test_a_shortened_file_adds_and_removes_nothing_old(self, home, session):
        reading = read(home)
        session.path.unlink()
        session.prompt("anew")
        assert sorted(reading.sync().only.texts("prompt")) == ["anew", "port 8096"]


@pytest.mark.parametrize("days", [-400, 0, 1])
def test_a_file_arrives_whatever_its_date(home, days):
    ClaudeSession(home).prompt("known")
    reading = read(home)
    late = ClaudeSession(home).prompt("restored")
    moment = late.path.stat().st_mtime + days * 86_400
    os.utime(late.path, (moment, moment))
    assert reading.sync().sessions[late.id].texts("prompt") == ["restored"]


def test_an_overlong_line_costs_only_itself(home, monkeypatch):
    monkeypatch.setattr(jsonl, "MAX_LINE_BYTES", 2**20)
    ClaudeSession(home).prompt("before").reply("x" * 2**21).prompt("after")
    reading = read(home)
    assert reading.only.texts("prompt") == ["before", "after"]
    assert reading.problems == {"line is longer than 1 MiB": 1}


@pytest.mark.parametrize("name", LINE_SAMPLES)
@pytest.mark.parametrize("junk", [b'{"type": "us', b"[1]", b"\xff\xfe"])
def test_a_broken_line_is_counted_and_costs_nothing_else(name, junk, home):
    copy_sample(name, home)

    def said(reading):
        return {k: [e.get("text") for e in s.events] for k, s in reading.sessions.items()}

    clean = said(read(home))
    stores = [path for path in line_files(home) if path.parent.parent != home]
    path = max(stores, key=lambda path: path.stat().st_size)
    lines = path.read_bytes().split(b"\n")
    lines.insert(len(lines) // 2, junk)
    path.write_bytes(b"\n".join(lines))
    reading = read(home)
    assert said(reading) == clean
    assert sum(reading.problems.values()) == 1


@pytest.mark.parametrize("name", SAMPLE_NAMES)
def test_mutated_records_are_counted_and_never_crash_a_source(name, home):
    """`read` also checks the type of everything that a source hands over."""
    problems = 0
    for seed in range(6):
        copy_sample(name, home / str(seed))
        damage_store(home / str(seed), random.Random(seed), share=0.6)
        problems += len(read(home / str(seed)).problems)
    assert problems
