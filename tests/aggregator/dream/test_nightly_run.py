"""Whole cycles on a real store and vault."""

import json
import re
import threading

import pytest

from fleetmem.aggregator import nightly
from fleetmem.aggregator.api import operations
from fleetmem.aggregator.probes.run import verify
from fleetmem.core.errors import FleetmemError
from tests.support.dreaming import (
    CLEAN,
    FACT,
    FIXED,
    JOURNAL,
    LESSON,
    LESSONS,
    MEMORY,
    answer,
    fact,
    reply,
    sensible,
)
from tests.support.fleet import files_holding, files_under, modification_times
from tests.support.local import events, note_of, push
from tests.support.planted import plant
from tests.support.scripted_model import Raw


def nightly_probe(aggregator):
    return next(probe for probe in verify(aggregator).probes if probe["name"] == "nightly")


def next_day(aggregator):
    aggregator.store.execute("UPDATE dream_progress SET struck_on = NULL")


def test_a_cycle_learns_summarizes_backs_up_evaluates_and_tells_it_all(nights, aggregator):
    fixed = nights.add(*FIXED)
    nights.add(*CLEAN)
    before = set(files_under(aggregator.vault.root))
    report = nights.run(input_price=1000, output_price=2000)

    assert (report["faults"], sorted(nights.texts)) == ([], [FACT, LESSON])
    note = note_of(aggregator, fixed)
    assert f"([[{note.relative_to(aggregator.vault.root).with_suffix('')}|" in nights.note(LESSONS)
    assert "Started the media stack." in note.read_text()
    journal = nights.note(JOURNAL).replace("\\", "")
    for part in (
        "## Dream Cycle #1\n",
        "- Engine: openai\n- Model: scripted\n",
        "step 2, “docker-compose up -d”, failed; step 3, “docker compose up -d”, worked",
        "- Sessions replayed: 2; pending: 0",
        "- Tokens: 60\n- Cost: $0.0800\n- Backup: nightly-",
        "- Eval: 1/1 probes passed. That is the check for secrets.",
        "writes one.\n- Verify: ",
    ):
        assert part in journal
    new = {path.name for path in set(files_under(aggregator.vault.root)) - before}
    assert new == {"memory.md", "lessons.md", "dream-journal.md", "eval-scorecard.md"}


def test_a_quiet_night_asks_nothing_and_trips_nothing(nights, aggregator, model):
    nights.add(*FIXED)
    nights.run()
    aggregator.store.execute("UPDATE dream_cycles SET finished_at = '2026-10-11T03:30:00Z'")
    nights.run()
    assert len(model.requests) == 2
    assert nights.status.last_run_at > nights.status.last_dream_at == "2026-10-11T03:30:00Z"
    assert nightly_probe(aggregator)["state"] == "ok"
    assert nights.note("Meta/eval-scorecard.md").count("| 1/1 |") == 2


def test_bad_answers_change_nothing_turn_verify_red_and_lose_no_session(nights, aggregator, model):
    nights.add(*FIXED)
    cut = {"choices": [{"message": {"content": answer()}, "finish_reason": "length"}]}
    for says, reason in [
        ("Not logged in · Please run /login", "Not logged in"),
        ("Spending limit reached.", "Spending limit"),
        (Raw(429, '{"error": {"message": "You exceeded your quota"}}'), "exceeded your quota"),
        (Raw(200, "<html>Sign in to the proxy</html>", "text/html"), "Sign in"),
        ("", "empty"),
        ('{"summary": "Started", "facts": [{"text": "The', "cut off"),
        (Raw(200, json.dumps(cut)), "cut off"),
        (answer("Flew to Mars.", facts=[fact("The user is vegan, in Oslo.")]), "invented"),
        (answer("The user migrated the Postgres cluster to Mars."), "invented"),
    ]:
        assert reason in nights.run(says)["faults"][0][0]
        probe = nightly_probe(aggregator)
        assert (probe["state"], reason in probe["detail"]) == ("fail", True)
        assert reason in nights.note(JOURNAL).rpartition("## Dream Cycle")[2]
        assert (nights.texts, nights.status.pending, nights.status.last_dream_at) == ([], 1, None)
    assert files_holding("vegan", aggregator.vault.root) == []
    assert aggregator.archive.select("")[0].summary is None

    model.requests.clear()
    nights.run(sensible)
    nights.run()
    assert (nights.texts, len(model.requests)) == ([LESSON], 2)
    assert nightly_probe(aggregator)["state"] == "ok"


def test_a_session_that_keeps_failing_is_set_aside_and_shown(nights, aggregator):
    stubborn = nights.add(*CLEAN, title="Stubborn")
    for _ in range(3):
        nights.run('{"facts": [')
        next_day(aggregator)
    assert nights.run()["faults"] == []
    assert [(s["session"], s["topic"]) for s in nights.status.set_aside] == [
        (stubborn["id"], "Stubborn")
    ]
    assert "set aside: 1" in nights.note(JOURNAL)
    assert operations.retry_dream(aggregator) == 1
    nights.run(sensible)
    assert (nights.texts, nights.status.set_aside) == ([FACT], [])


def test_a_model_that_answers_nobody_sets_nothing_aside(nights, aggregator, model):
    for day in range(1, 8):
        nights.add(*CLEAN, day=day)
    for _ in range(4):
        nights.run("I am a teapot.")
        next_day(aggregator)
    assert (nights.status.pending, nights.status.set_aside, len(model.requests)) == (7, [], 20)


def test_falling_back_to_the_heuristic_is_red_and_leaves_the_session_to_the_model(nights, model):
    nights.add(*FIXED)
    nights.run(engine="heuristic")
    assert (len(nights.texts), nights.status.pending) == (1, 1)
    assert "fell back" in nights.status.problem
    nights.run()
    assert (len(nights.texts), len(model.requests), nights.status.problem) == (1, 2, "")


def test_only_what_is_new_is_replayed_and_a_fix_may_come_a_day_later(nights, aggregator, model):
    chat = [f"Question number {n} about egrets." for n in range(20)]
    header = nights.add(*chat, *FIXED[:2])
    nights.run(answer())
    push(aggregator, header, events(*FIXED[2:], first=22))
    nights.run(sensible)
    assert nights.texts == [LESSON]
    assert "number 3 " in model.requests[0].text
    assert "number 3 " not in model.requests[1].text


def test_our_own_output_is_never_replayed(nights, model):
    recalled = f"<fleetmem>\n- {FACT}\n</fleetmem>"
    nights.add(recalled, reply(f"Noted: {FACT}"))
    nights.add(*FIXED)
    nights.run()
    stored_by_the_model = model.requests[0].body["messages"]
    nights.add("\n".join(message["content"] for message in stored_by_the_model), reply(answer()))
    nights.run()
    assert (nights.texts, len(model.requests), nights.status.pending) == ([LESSON], 2, 0)


@pytest.mark.parametrize(
    "cap", [{"max_tokens": 2500}, {"max_usd": 2.5, "input_price": 1000}], ids=["tokens", "money"]
)
def test_a_backlog_stops_at_the_cap_and_drains_newest_first(nights, model, cap):
    for day in (3, 1, 5, 2, 4):
        nights.add(f"Work of day {day}.", day=day)
    usage = {"prompt_tokens": 1000, "completion_tokens": 0}
    paid = Raw(200, json.dumps({"choices": [{"message": {"content": answer()}}], "usage": usage}))
    for pending in (3, 1, 0):
        assert nights.run(paid, **cap)["faults"] == []
        assert nights.status.pending == pending
    assert [re.search(r"day (\d)", asked.text)[1] for asked in model.requests] == list("54321")
    assert nights.note(JOURNAL).count("Stopped at the cap") == 2


def test_a_long_session_goes_on_where_the_time_ran_out(nights, model):
    nights.add(*(f"marker{n}x " + "word " * 500 for n in range(6)))
    nights.run(max_minutes=1e-9)
    assert (len(model.requests), nights.status.pending) == (1, 1)
    nights.run()
    asked = "".join(request.text for request in model.requests)
    assert [asked.count(f"marker{n}x") for n in range(6)] == [1] * 6


def test_no_secret_reaches_the_model_or_comes_back_from_it(nights, aggregator, model):
    token, (value,) = plant("ghp_{alnum:36}")
    word = "plum" + "orchard77"
    nights.save_by_hand(MEMORY, f"- The jellyfin port needs the token {token}\n")
    nights.add(*CLEAN, f"Use {token}", "a" * 2660 + f" {word} " + "b " * 3000)
    aggregator.settings = aggregator.settings.model_copy(update={"redact_patterns": [word]})
    nights.run(answer(f"Jellyfin has port 8920 and {token}", facts=[fact(f"{FACT} {token}")]))
    asked = "".join(request.text for request in model.requests)
    assert "needs the token" in asked
    assert value not in asked and word[:4] not in asked
    assert [path.name for path in files_holding(value, aggregator.vault.root)] == ["memory.md"]
    assert nights.note(MEMORY).count(value) == 1


def test_a_dry_run_shows_the_changes_and_makes_none(nights, aggregator):
    nights.add(*FIXED)
    before = modification_times(aggregator.vault.root)
    assert LESSON in nights.run(dry_run=True)["changes"][0]
    assert modification_times(aggregator.vault.root) == before
    assert (nights.status.pending, nights.status.last_run_at) == (1, None)


def test_a_waiting_call_holds_no_lock_and_ends_when_the_aggregator_stops(nights, aggregator):
    nights.add(*FIXED)
    release, noticed = threading.Event(), []

    def hang(request):
        nights.add(*CLEAN)
        with pytest.raises(FleetmemError, match="running"):
            nights.run()
        noticed.append(nights.status.running)
        aggregator.stopping.set()
        release.wait()
        return answer()

    report = nights.run(hang)
    release.set()
    assert ("stopped" in report["faults"][0][0], noticed, nights.status.pending) == (
        True,
        [True],
        2,
    )


def test_a_failed_backup_is_red_and_the_rest_still_runs(nights, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(nightly, "back_up", full)
    report = nights.run()
    assert "backup failed" in nights.status.problem
    assert [line.partition(":")[0] for line in report["lines"][-2:]] == ["Eval", "Verify"]


def test_without_its_vault_the_dream_waits(nights, aggregator, model):
    nights.add(*FIXED)
    root = aggregator.vault.root
    root.rename(root.with_name("unmounted"))
    root.mkdir()
    assert nights.run()["faults"]
    assert (model.requests, files_under(root), nights.status.pending) == ([], [], 1)


def test_a_note_that_cannot_be_written_keeps_the_session_pending(nights):
    nights.save_by_hand(LESSONS, "\0".join("# Saved as UTF-16"))
    nights.add(*FIXED)
    nights.run()
    assert ("not UTF-8" in nights.status.problem, nights.status.pending) == (True, 1)


def test_numbers_go_on_from_a_journal_that_was_kept_before(nights):
    kept = "\ufeff# Dreams\r\n\r\n## Dream Cycle #41 (by hand)\r\nAll quiet."
    nights.save_by_hand(JOURNAL, kept)
    nights.run()
    assert nights.note(JOURNAL).startswith(kept + "\r\n\r\n## Dream Cycle #42\r\n")


def test_a_private_region_in_memory_reaches_no_model(nights):
    nights.save_by_hand(
        "Meta/memory.md", "- Jellyfin <private>has the PIN okapi</private> runs here\n"
    )
    nights.add(
        "Move jellyfin to port 8920.",
        {"type": "edit", "path": "a"},
        {"type": "reply", "text": "Moved."},
    )
    asked = []
    nights.run(lambda request: asked.append(request.text) or answer())
    assert "runs here" in "".join(asked)
    assert "okapi" not in "".join(asked)
