"""Which passage is given, where it is in the note, and finding sessions by what they did."""

import unicodedata

import pytest

from fleetmem.core.index import roles
from fleetmem.core.notes import generated
from tests.support.indexed_notes import add_session, said, session_notes

FULL_HASH = "4b1db34c9e0f7a2d5c6b8e1f3a4d5c6b7e8f9a0b"


def reply(text):
    return {"type": "reply", "text": text}


def ran(text):
    return {"type": "command", "text": text, "failed": False}


def edited(path, **flags):
    return {"type": "edit", "path": path, **flags}


def quotes(index, query):
    best, *_ = index.answers(query, limit=5, read=lambda path: None, allows=lambda hit: True)
    return best.quotes


def found(index, query="", **filters):
    return [hit.session_id for hit in index.search(query, **filters)]


def test_the_conclusion_comes_before_the_guess_however_far_away_it_is(index):
    guess, cause = "The restic backup fails because the disk is full.", "It was a stale lock."
    steps = [ran(f"df /mnt/{number}") for number in range(1500)]
    add_session(index, "a", [*said("Look at it."), reply(guess), *steps, reply(cause)])
    assert quotes(index, "why does the restic backup fail") == [
        (roles.CONCLUSION, cause),
        (roles.NARRATION, guess),
    ]


def test_a_later_turn_that_takes_a_conclusion_back_comes_first(index):
    wrong, right = "The restic backup failed on a full disk.", "So restic had a stale lock."
    add_session(index, "a", said("Why did the restic backup fail?", wrong, "It has room.", right))
    assert [text for _, text in quotes(index, "restic backup failure")][:2] == [right, wrong]


def test_a_correction_is_given_though_it_does_not_name_the_subject(index):
    wrong, right = "The export times out for want of an index.", "I was wrong: it is nginx."
    turns = ("Why does the export time out?", wrong, "No change.", right, "Commit.", "Committed.")
    add_session(index, "a", said(*turns))
    assert [text for _, text in quotes(index, "why does the export time out")][:2] == [right, wrong]


def test_of_two_sessions_that_match_alike_the_newer_comes_first(index):
    new, old = "Jellyfin has moved, and listens on port 8920 now.", "Jellyfin is on port 8096."
    add_session(index, "new", said("Move it.", new), started_at="2026-10-02T00:00:00")
    add_session(index, "old", said("Where?", old), started_at="2026-01-02T00:00:00")
    assert found(index, "which port for jellyfin") == ["new", "old"]
    assert quotes(index, "which port for jellyfin") == [(roles.CONCLUSION, new)]


@pytest.mark.parametrize("query", ["out of the pool", '"out of the pool" disk', "Out of the pool?"])
def test_an_exact_phrase_comes_first(index, query):
    add_session(
        index, "scattered", said("The pool disk is out.", "Pool, pool, disk."), title="Pool"
    )
    filler = "Nothing to report. " * 200
    add_session(index, "exact", [reply(f"{filler}It dropped out of the pool. {filler}")])
    first, _ = index.search(query)
    assert first.session_id == "exact"
    assert "out of the pool" in first.snippet


@pytest.mark.parametrize("recorded", [FULL_HASH[:7], FULL_HASH[:10], FULL_HASH])
@pytest.mark.parametrize("typed", [FULL_HASH[:7], FULL_HASH[:12].upper(), FULL_HASH])
def test_a_hash_finds_the_session_that_made_it_and_then_its_mentions(index, recorded, typed):
    add_session(index, "maker", [{"type": "commit", "hash": recorded, "text": "Move the port"}])
    add_session(index, "reader", said("Revert commit 4b1db34.", "Commit 4b1db34 is reverted."))
    add_session(index, "other", [{"type": "commit", "hash": "4b1db35", "text": "Other"}])
    assert found(index, typed) == ["maker", "reader"]
    assert "Move the port" in index.search(typed)[0].snippet


@pytest.mark.parametrize(
    ("file", "names"),
    [
        ("compose.yml", {"absolute", "relative"}),
        ("./media/compose.yml", {"absolute"}),
        ("/srv/lab/compose.yml", {"relative"}),
        ("pose.yml", set()),
    ],
)
def test_a_file_finds_the_sessions_that_edited_it(index, file, names):
    add_session(index, "absolute", [edited("/srv/media/compose.yml")])
    add_session(index, "relative", [edited("compose.yml")], cwd="/srv/lab")
    not_done = [edited("compose.yml", **{flag: True}) for flag in ("failed", "refused")]
    add_session(index, "none", [*not_done, ran("cat compose.yml"), edited("old-compose.yml")])
    assert set(found(index, file=file)) == set(found(index, "yml", file=file)) == names


def test_a_later_part_gives_why_a_file_changed_and_the_first_parts_properties(index):
    events = [*said("word " * 23_000, "word " * 2000), edited("a.py"), reply("It leaked.")]
    resume = "cd '/a  b' && codex resume 1"
    (first, head), (second, rest) = session_notes(
        "long", events, session_outcome="Fix it", session_resume=resume
    )
    index.update_all({first: head, second: rest.replace("outcome:", "x:").replace("resume:", "y:")})
    (hit,) = index.search("", file="a.py")
    assert (hit.path, hit.snippet, hit.outcome, hit.resume) == (
        second,
        "It leaked.",
        "Fix it",
        resume,
    )
    assert index.sessions()[0].outcome == "Fix it"


@pytest.mark.parametrize(
    "saved",
    [str, lambda text: unicodedata.normalize("NFD", "\ufeff" + text.replace("\n", "\r\n"))],
)
def test_the_offset_is_that_of_the_snippet_in_the_note(index, saved):
    events = [*said("Café <b> first."), reply("Then\nCafé <b> has an #egret."), ran("ls")]
    notes = {path: saved(text) for path, text in session_notes("a", events)}
    index.update_all(notes)
    (hit,) = index.search("egret", read=notes.get)
    text = notes[hit.path].removeprefix("\ufeff")
    assert text[hit.offset :].startswith(saved("Café \\<b> has").removeprefix("\ufeff"))


def test_the_offset_is_of_the_line_that_differs_only_in_its_last_word(index):
    turns = ([reply(f"It is all as it was on the disk{n}"), ran("ls")] for n in range(3))
    notes = dict(session_notes("a", [*said("Go."), *(each for turn in turns for each in turn)]))
    index.update_all(notes)
    (hit,) = index.search("disk1", read=notes.get)
    assert notes[hit.path][hit.offset :].startswith("It is all as it was on the disk1")


def test_the_offset_of_a_commit_is_where_it_was_made(index):
    commit = {"type": "commit", "hash": "4b1db34", "text": "Move it"}
    ((path, text),) = session_notes("a", [*said("Go."), commit])
    text = text.replace("## Prompt", "> [!abstract] Commit 4b1db34: Move it\n\n## Prompt")
    index.update(path, text)
    (hit,) = index.search("4b1db34", read=lambda path: text)
    assert text[hit.offset :].startswith("Commit `4b1db34`")


def test_the_lists_that_open_a_note_are_not_searched_but_its_summary_is(index):
    abstract = (
        "> [!abstract] This session\n> Moved the egret.\n> - Commits:\n>   - heron\n\n## Prompt"
    )
    for path, text in session_notes("a", said("Go.")):
        index.update(path, text.replace("## Prompt", abstract))
    assert quotes(index, "egret") == [(roles.SUMMARY, "Moved the egret.")]
    assert not index.search("heron commits session")


@pytest.mark.parametrize("kind", ["project", "host", "table"])
@pytest.mark.parametrize("place", ["<!-- fleetmem:begin", "## Files", "- `a", "<!-- fleetmem:end"])
def test_of_a_listing_only_a_persons_remarks_are_searched(index, kind, place):
    body = (
        "# heron\n\n3 sessions. [[Meta/session-history|heron]]\n\n- On [[Hosts/a|a]] in `/heron`"
        "\n\n## Files\n\n- `a/heron` (2 sessions, last on [[Sessions/a (1f)|2026-10-11]])\n\n"
        "## heron\n\n| Topic |\n| --- |\n| [[Sessions/a\\|heron]] |\n"
    )
    note = generated.merge(None, {"fleetmem_type": kind}, body, None)
    index.update("Projects/p/index.md", note)
    assert not index.search("heron files")
    index.update("Projects/p/index.md", note.replace(place, f"- An egret, see [[Birds]]\n{place}"))
    assert not index.search("heron")
    assert "An egret, see [[Birds]]" in index.search("egret")[0].snippet
