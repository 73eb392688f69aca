import json
from pathlib import Path

from fleetmem.core.home import fleetmem_home
from tests.support.indexed_notes import said, session_notes
from tests.support.recalling import QUORUM, QUORUM_PROMPT, put, run_program

MISSING = {
    "type": "command",
    "text": "docker-compose up -d",
    "failed": True,
    "error": "bash: docker-compose: command not found",
}
FIXED = [MISSING, {"type": "command", "text": "docker compose up -d", "failed": False}]


def put_session(name, day, events, until=None, **values):
    started_at, updated_at = (f"2026-10-{each:02}T09:00:00" for each in (day, until or day))
    notes = session_notes(name, events, started_at=started_at, updated_at=updated_at, **values)
    for path, text in notes:
        put(path, text)


def replay():
    return json.loads(run_program("eval", "--replay", "--json", check=True).stdout)


def test_a_fix_is_known_only_to_sessions_that_began_after_its_own_had_ended():
    put_session("later", 5, [MISSING, MISSING])
    put_session("before", 1, [MISSING])
    put_session("fixed", 2, FIXED, until=4)
    put_session("meanwhile", 3, [MISSING])
    found = replay()
    assert (found["hooks"]["failure"]["calls"], found["hooks"]["failure"]["spoke"]) == (5, 1)
    (fix,) = found["known_fixes"]
    assert (fix["note"], fix["known_from"]) == ("Sessions/later.md", "Sessions/fixed.md")


def test_an_item_counts_from_its_session_or_its_date_and_an_undated_one_always():
    for day in (1, 2, 3, 4):
        put_session(f"day{day}", day, said(QUORUM_PROMPT, "Done.", QUORUM_PROMPT))
    put(
        "Meta/memory.md",
        f"- {QUORUM} Typed. ^typed\n"
        f"- 2026-10-20: {QUORUM} Learned. ([[Sessions/day2|desk, codex]]) ^learned\n"
        f"- 2026-10-03: {QUORUM} Dated. ^dated\n"
        f"- 2026-10-04: {QUORUM} Newest. ^newest\n",
    )
    found = replay()
    times = [(item["id"], item["times"]) for item in found["noisiest"]]
    assert times == [("typed", 4), ("learned", 2), ("dated", 1)]
    assert found["items"] == {"total": 4, "undated": 1, "too_new": 1}
    assert (found["hooks"]["prompt"]["calls"], found["hooks"]["prompt"]["with_items"]) == (8, 4)


def test_each_guard_is_tried_on_all_commands_however_new_it_is():
    texts = ["ssh nas sudo zfs destroy tank/a", "zfs destroy tank/b", "echo zfs destroy tank/c"]
    put_session("old", 1, [{"type": "command", "text": text, "failed": False} for text in texts])
    put(
        "Meta/lessons.md",
        "- 2026-11-01: Keep datasets. ^zfs\n  - guard: `zfs destroy *`\n  - on: nas\n"
        "- Keep the branch. ^git\n  - guard: `git push --force *`\n",
    )
    stopped = {each["id"]: (each["stopped"], each["latest"]) for each in replay()["guards"]}
    assert stopped == {"zfs": (1, texts[:1]), "git": (0, [])}


def test_a_replay_tells_a_person_what_to_do_and_changes_nothing():
    put_session("first", 1, FIXED, project_id="a")
    put_session("second", 2, [*said(QUORUM_PROMPT), MISSING], project_id="a")
    put("Meta/lessons.md", f"- {QUORUM} ^quorum")

    def stored():
        paths = Path(fleetmem_home()).rglob("*")
        own = (each for each in paths if each.is_file() and not each.match("*.db-*"))
        return {path: path.read_bytes() for path in own}

    before = stored()
    text = run_program("eval", "--replay", check=True).stdout.decode()
    assert "Start           2      1 (50.0%)" in text
    assert "`fleetmem forget quorum`" in text and "`docker compose up -d` worked" in text
    assert stored() == before
