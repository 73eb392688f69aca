import pytest

from fleetmem.core import times
from fleetmem.core.errors import FleetmemError
from fleetmem.core.index.period import bound
from tests.support.indexed_notes import add_session, said

HOMELAB = "repo_homelab__57d45445ce4135e7"


def ran(*commands):
    return [*said("Check the backup."), *({"type": "command", "text": c} for c in commands)]


@pytest.fixture
def lab(index):
    add_session(
        index,
        "march",
        ran("ls nas", "ssh pi uptime", "ssh root@nas.lan zpool status", "scp a.conf nas:/etc/"),
        started_at="2026-03-31T23:00:00",
        updated_at="2026-04-02T08:00:00",
        project_id=HOMELAB,
        touched=["pi", "nas.lan"],
    )
    add_session(
        index,
        "june",
        ran("ssh nas-02 df"),
        started_at="2026-06-10T12:00:00",
        agent="claude-code",
        hosts=["laptop", "desk-2"],
        touched=["nas-02"],
    )
    return index


@pytest.mark.parametrize("query", ["backup", ""])
@pytest.mark.parametrize(
    ("filters", "names"),
    [
        ({"host": "desk"}, ["march"]),
        ({"host": "DESK-2"}, ["june"]),
        ({"host": "%"}, []),
        ({"agent": "Claude-Code"}, ["june"]),
        ({"project": HOMELAB}, ["march"]),
        ({"project": "Homelab"}, ["march"]),
        ({"project": "other"}, []),
        ({"since": "2026-04-02"}, ["june", "march"]),
        ({"since": "2026-04-02 08:01"}, ["june"]),
        ({"until": "2026-03"}, ["march"]),
        ({"until": "2026-06-10"}, ["june", "march"]),
        ({"until": "2026-03-30"}, []),
        ({"touched": "NAS"}, ["march"]),
        ({"touched": "nas.lan"}, ["march"]),
        ({"touched": "nas-02"}, ["june"]),
        ({"touched": "nas", "agent": "claude-code"}, []),
        ({"exclude_prefix": "Sessions/m"}, ["june"]),
    ],
    ids=str,
)
def test_filters_narrow_a_search_or_a_listing(lab, query, filters, names):
    assert sorted(hit.session_id for hit in lab.search(query, **filters)) == names


def test_a_listing_is_newest_first(lab):
    assert [hit.session_id for hit in lab.search("", since="2026")] == ["june", "march"]


def test_a_listing_by_machine_shows_the_commands_that_reached_it(lab):
    (hit,) = lab.search("", touched="nas")
    assert hit.snippet == "$ ssh root@nas.lan zpool status · $ scp a.conf nas:/etc/"


def test_a_command_of_several_lines_leaves_the_opening_as_snippet(index):
    add_session(index, "loop", ran("for h in nas pi; do\n  ssh $h df\ndone"), touched=["nas"])
    assert index.search("", touched="nas")[0].snippet.startswith("Check the backup.")


def test_a_later_part_is_as_recent_as_its_session(index):
    events = said(*["lorem ipsum " * 2000] * 8, "egret")
    add_session(index, "long", events, updated_at="2026-12-01T00:00:00")
    assert [hit.path for hit in index.search("egret", since="2026-11")] == [
        "Sessions/long part 2.md"
    ]


def test_a_project_is_also_known_by_its_folder_and_owns_the_notes_in_it(lab):
    lab.update(
        "Projects/lab/index.md", f"---\nfleetmem_type: project\nproject_id: {HOMELAB}\n---\n"
    )
    lab.update("Projects/lab/journal.md", "The backup moved.")
    paths = {hit.path for hit in lab.search("backup", project="lab")}
    assert paths == {"Sessions/march.md", "Projects/lab/journal.md"}
    assert lab.project_folder(HOMELAB) == "Projects/lab"


def test_recent_sessions_say_how_they_ended(lab):
    events = said("First.", "Begun.", "Now the last step.", "It is done.")
    add_session(lab, "july", events, started_at="2026-07-01T00:00:00", project_id=HOMELAB)
    july, march = lab.sessions(project=HOMELAB)
    assert (july.last_prompt, july.last_reply) == ("Now the last step.", "It is done.")
    assert (march.session_id, march.last_reply) == ("march", None)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("7d", "2026-10-04T09:30:00"),
        ("20 minutes", "2026-10-11T09:10:00"),
        ("12H", "2026-10-10T21:30:00"),
        ("2 weeks ago", "2026-09-27T09:30:00"),
        ("1mo", "2026-09-11T09:30:00"),
        ("999999y", "1970-01-01T00:00:00"),
        ("Yesterday", "2026-10-10"),
        (" 2026-10 ", "2026-10"),
        ("2026-10-11T08:00:00.250Z", "2026-10-11T08:00:00"),
    ],
)
def test_dates_and_spans(typed, meant):
    assert bound(typed, times.to_seconds("2026-10-11T09:30:00Z")) == meant


@pytest.mark.parametrize("typed", ["soon", "7", "7m", "-7d", "2026-13", "2026-02-30", "11/10/2026"])
def test_anything_else_is_refused_with_examples(lab, typed):
    with pytest.raises(FleetmemError, match=r"not a date or a span.*7d"):
        lab.search("backup", since=typed)
