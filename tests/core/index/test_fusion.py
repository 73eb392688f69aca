"""Words and meaning together. The nearness is given, as the aggregator would give it."""

import pytest

from fleetmem.core.index import NoteIndex
from fleetmem.core.index.nearness import Near
from tests.support.indexed_notes import add_session, said

SESSIONS = {
    "exact": said("It says: address already in use", "10.0.0.5:22 is set in /etc/ssh/sshd_config."),
    "alike": said("The port is taken on 10.0.0.6:22", "Another daemon had that address in use."),
    "chance": said("Wrong colours, wrong fonts", "The wrong theme was on."),
    "clock": said("The clock has drifted", "Chrony could not reach its servers."),
}


@pytest.fixture
def index(tmp_path):
    with NoteIndex(tmp_path / "index.db") as index:
        for name, events in SESSIONS.items():
            add_session(index, name, events)
        yield index


def found(index, query, **nearness):
    near = [Near(f"Sessions/{name}.md", value, 0, None) for name, value in nearness.items()]
    answers = index.answers(query, limit=5, read=lambda _: None, allows=bool, near=near)
    names = [hit.session_id for hit in index.search(query, near=near)]
    assert [answer.hit.session_id for answer in answers] == names
    return names


@pytest.mark.parametrize(
    "query",
    ["address already in use", "10.0.0.5:22", "who edited /etc/ssh/sshd_config lately", "says"],
)
def test_an_exact_match_comes_before_the_nearest(index, query):
    assert found(index, query, alike=0.99)[:2] == ["exact", "alike"]


def test_one_word_by_chance_gives_way_to_meaning(index):
    assert found(index, "why was the time wrong", clock=0.4, alike=0.2) == ["clock", "chance"]


def test_a_replica_that_is_behind_gives_what_it_has(index):
    near = [
        Near("Sessions/new.md", 0.9, 0, None),
        Near("Sessions/alike.md", 0.8, 0, "m-00000a"),
        Near("Sessions/clock.md", 0.7, 99_999, None),
    ]
    assert [hit.snippet for hit in index.search("time", near=near)] == [
        SESSIONS["clock"][1]["text"]
    ]
