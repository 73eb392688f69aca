"""What a dream may do to memory that is there already, and how people take it back."""

import re

import pytest

from fleetmem.aggregator.api import evaluation, operations
from fleetmem.aggregator.erasure import forget, scrub
from fleetmem.aggregator.memory.nightly_writer import NightlyWriter
from fleetmem.aggregator.sessions.delete import forget_session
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
    lesson,
    sensible,
)
from tests.support.fleet import files_holding
from tests.support.writing import write

OLD = "Jellyfin listens on port 8096."
REWORDED = "Type docker compose with a space, since docker-compose is missing."
BY_HAND = f"\ufeff# Mine\r\n\r\n## Media\r\n* {OLD}\r\n* The NAS has\r\n\ttwo disks"


@pytest.fixture
def holding(home, aggregator):
    return lambda text: files_holding(text, home, aggregator.vault.root)


def stored(nights, *texts):
    """Items of ours, older than any session."""
    keeper = NightlyWriter(nights.aggregator)
    ids = [keeper.add("fact", text, category="project_fact").id for text in texts]
    nights.save_by_hand(MEMORY, re.sub("- [-0-9]{10}:", "- 2026-01-01:", nights.note(MEMORY)))
    return ids


def retiring(*ids):
    return [{"item": item, "evidence": [3], "quote": "listens on port 8920"} for item in ids]


def supersede(nights, **settings):
    nights.add(*CLEAN)
    return nights.run(answer(facts=[fact(replaces=nights.id_of(OLD))]), **settings)


def test_a_newer_fact_supersedes_and_the_model_was_shown_the_old_one(nights, model):
    old, _ = stored(nights, OLD, "Egrets nest in May.")
    supersede(nights)
    assert nights.texts == ["Egrets nest in May.", FACT]
    assert old in model.requests[0].text and "Egrets" not in model.requests[0].text
    assert f"Replace {old} “{OLD}” with" in nights.note(JOURNAL)


def test_an_older_session_from_the_backlog_does_not_supersede(nights):
    nights.add(*CLEAN, day=20)
    nights.run()
    nights.add(OLD, day=3)
    nights.run(answer(facts=[fact(OLD, [1], OLD, replaces=nights.id_of(FACT))]))
    assert (nights.texts, "is newer than" in nights.note(JOURNAL)) == ([FACT], True)


@pytest.mark.parametrize("nightly_days", [[[3, 9]], [[3], [9]], [[9], [3]]], ids=str)
def test_the_newer_value_stands_with_its_date_in_any_order(nights, nightly_days):
    for days in nightly_days:
        for day in days:
            nights.add(f"Remember that Grafana listens on port 300{day}.", day=day)
        nights.run(engine="heuristic")
    (kept,) = NightlyWriter(nights.aggregator).items()
    assert (kept.item.text, kept.item.date) == ("Grafana listens on port 3009.", "2026-10-09")


def test_another_value_flags_a_typed_item_though_the_model_did_not_name_it(nights):
    nights.save_by_hand(MEMORY, BY_HAND)
    nights.add(*CLEAN)
    nights.run(answer(facts=[fact()]))
    assert ({OLD, FACT} <= set(nights.texts), nights.status.held) == (True, 1)


def test_a_typed_item_is_only_flagged(nights, aggregator):
    nights.save_by_hand(MEMORY, BY_HAND)
    supersede(nights)
    assert nights.note(MEMORY).startswith(BY_HAND) and FACT in nights.texts
    (flag,) = operations.list_proposals(aggregator)
    assert flag["flag"] and OLD in nights.note("Meta/review/proposals.md")
    with pytest.raises(FleetmemError, match="only a flag"):
        operations.approve_proposals(aggregator, [flag["number"]])


def test_a_curated_note_is_tidied_and_undone_byte_for_byte(nights, aggregator):
    nights.save_by_hand(MEMORY, BY_HAND)
    supersede(nights, curate=["meta/Memory"])
    assert nights.texts == ["The NAS has two disks", FACT]
    operations.undo_dream(aggregator, None)
    assert nights.note(MEMORY) == BY_HAND


def test_removing_everything_is_refused(nights):
    nights.save_by_hand(MEMORY, BY_HAND)
    stored(nights, *(f"Jellyfin port rule {name}." for name in ("one", "two", "three")))
    before = nights.note(MEMORY)
    nights.add(*CLEAN)
    nights.run(answer(retirements=retiring(*map(nights.id_of, nights.texts))))
    assert nights.note(MEMORY) == before
    assert "bulk removal is refused (5 times)" in nights.note(JOURNAL)


def test_nor_can_it_be_done_a_session_at_a_time(nights):
    ids = stored(nights, *(f"Jellyfin port rule {n}." for n in range(10, 24)))
    for _ in ids:
        nights.add(*CLEAN)
    nights.run(lambda _: answer(retirements=retiring(ids.pop())))
    assert len(nights.texts) == 6


def test_undo_reverses_every_kind_of_change_byte_for_byte(nights, aggregator):
    twins = ["The NAS runs BusyBox ash.", "BusyBox ash runs on the NAS today."]
    old, *merged, _ = stored(nights, OLD, *twins, "Egrets nest in May.")
    before = nights.note(MEMORY)
    nights.add(*CLEAN, *FIXED)
    said = answer(
        "Moved Jellyfin.",
        facts=[fact(scope="project")],
        lessons=[lesson(evidence=[5, 6])],
        merges=[{"items": merged, "text": "The NAS runs BusyBox ash today."}],
        retirements=retiring(old),
    )
    nights.run(said)
    assert len(nights.texts) == 4 and not {OLD, *twins} & set(nights.texts)
    nights.run()

    assert operations.undo_dream(aggregator, None)["cycle"] == 1
    assert (nights.note(MEMORY), nights.note(LESSONS)) == (before, None)
    assert all(kept.ours for kept in NightlyWriter(aggregator).items())
    assert aggregator.archive.select("")[0].summary is None
    with pytest.raises(FleetmemError, match="undone already"):
        operations.undo_dream(aggregator, 1)


def test_undo_keeps_later_edits(nights, aggregator):
    stored(nights, OLD)
    nights.add(*FIXED)
    nights.run()
    supersede(nights)
    nights.save_by_hand(MEMORY, nights.note(MEMORY) + "\n## Mine\n- Typed later\n")
    nights.save_by_hand(LESSONS, nights.note(LESSONS).replace("old program", "v1 program"))
    operations.undo_dream(aggregator, None)
    assert len(operations.undo_dream(aggregator, None)["kept"]) == 1
    assert nights.texts == [LESSON.replace("old program", "v1 program"), OLD, "Typed later"]


def test_an_edit_made_while_the_model_thinks_survives(nights):
    (old,) = stored(nights, OLD)
    nights.add(*CLEAN)

    def slowly(_):
        nights.save_by_hand(MEMORY, nights.note(MEMORY).replace("8096", "8097") + "- Typed\n")
        return answer(facts=[fact(replaces=old)])

    nights.run(slowly)
    assert nights.texts == [OLD.replace("8096", "8097"), "Typed", FACT]


def test_one_lesson_from_two_hosts_is_one_and_goes_with_the_last_of_them(nights, aggregator):
    first = nights.add(*FIXED)
    nights.run()
    second = nights.add(*FIXED, host="laptop")
    nights.run(answer(lessons=[lesson(REWORDED)]))
    assert nights.texts == [LESSON]
    forget.session_or_project(aggregator, first["id"], None)
    assert nights.texts == [LESSON]
    forget.session_or_project(aggregator, second["id"], None)
    assert nights.texts == []


@pytest.mark.parametrize(
    ("specs", "path", "again"),
    [
        (FIXED, LESSONS, {"lessons": [lesson(REWORDED)]}),
        (CLEAN, MEMORY, {"facts": [fact()]}),
        (CLEAN, MEMORY, {"facts": [fact("Jellyfin is now listening on the port 8920")]}),
    ],
    ids=["lesson", "fact", "reworded fact"],
)
def test_what_a_person_deleted_is_not_learned_again(nights, specs, path, again):
    nights.add(*specs)
    nights.run()
    nights.save_by_hand(path, "# Emptied\n")
    nights.add(*specs, host="laptop")
    assert nights.run(answer(**again))["faults"] == []
    assert (nights.texts, "a person deleted" in nights.note(JOURNAL)) == ([], True)


def test_review_holds_everything_until_a_person_decides(nights, aggregator):
    nights.add(*FIXED, day=12)
    nights.add(*CLEAN)
    nights.run(review=True)
    assert (nights.texts, nights.status.held) == ([], 2)
    operations.approve_proposals(aggregator, [1])
    operations.reject_proposals(aggregator, [2])
    assert (nights.texts, nights.note("Meta/review/proposals.md")) == ([LESSON], None)
    nights.add(*CLEAN, host="laptop")
    nights.run(review=True)
    assert nights.status.held == 0
    operations.undo_dream(aggregator, None)
    assert nights.texts == []


def test_an_approval_does_not_remove_an_item_that_was_edited_since(nights, aggregator):
    stored(nights, OLD)
    supersede(nights, review=True)
    nights.save_by_hand(MEMORY, nights.note(MEMORY).replace("8096", "8097"))
    assert "has changed since" in operations.approve_proposals(aggregator, [1])[0]
    assert nights.texts == [OLD.replace("8096", "8097")]


@pytest.mark.parametrize("review", [False, True], ids=["written", "held"])
@pytest.mark.parametrize("how", ["forget", "scrub"])
def test_erased_words_leave_all_that_the_dream_keeps(nights, aggregator, holding, review, how):
    word = "plum" + "orchard77"
    said = f"The {word} server listens on port 8096."
    header = nights.add(said, title=f"About {word}", day=1)
    nights.run(answer(said, facts=[fact(said, [1], said)]))
    nights.add(*CLEAN)
    nights.run(answer(facts=[fact(replaces=nights.id_of(said))]), review=review)
    assert {"dream-journal.md"} <= {path.name for path in holding(word)}
    if how == "forget":
        forget.session_or_project(aggregator, header["id"], None)
    else:
        scrub.scrub(aggregator, word)
    assert holding(word) == []
    assert "## Dream Cycle #2" in nights.note(JOURNAL)


def test_a_forgotten_item_takes_its_quoted_evidence_along(nights, aggregator):
    nights.add(*CLEAN)
    nights.run()
    write(aggregator, "forget", item=nights.id_of(FACT))
    assert "listens" not in nights.note(JOURNAL)


def test_a_session_forgotten_while_the_model_thinks_leaves_nothing(nights, aggregator):
    nights.add(*FIXED)

    def slowly(request):
        forget_session(aggregator, aggregator.archive.select("")[0].identity)
        return sensible(request)

    nights.run(slowly)
    assert (nights.texts, "compose" in nights.note(JOURNAL)) == ([], False)


def test_a_regression_after_a_dream_names_the_undo(nights, aggregator):
    stored(nights, OLD)
    probe = {"id": "port", "query": "jellyfin port", "target_file": None, "prohibited": []}
    evaluation.add(aggregator, probe | {"expected_all": ["8096"]})
    nights.run()
    report = supersede(nights)
    assert report["regression"].startswith("REGRESSED: port\n")
    for text in (report["regression"], nights.note(JOURNAL), nights.note("Meta/agent-log.md")):
        assert "REGRESSED: port" in text and "`fleetmem dream undo 2`" in text
    operations.undo_dream(aggregator, 2)
    assert evaluation.run(aggregator, save=True)["ok"]


def test_a_new_probe_aims_at_memory_and_at_a_note_that_holds_its_tokens(nights, aggregator):
    nights.add("Jellyfin port: is the jellyfin port 8920?", title="Jellyfin port")
    stored(nights, FACT, "Egrets nest in May.")
    probe = {"id": None, "query": "jellyfin port", "target_file": None, "prohibited": ["8096"]}
    with pytest.raises(FleetmemError, match="that holds 'zzz'"):
        evaluation.add(aggregator, probe | {"expected_all": ["zzz"]})
    assert nights.note("Meta/eval-probes.json") is None
    added = evaluation.add(aggregator, probe | {"expected_all": ["8920"]})
    assert (added["target_file"], added["ok"]) == (MEMORY, True)


def test_a_lesson_with_a_guard_outlives_retirement_undoing_and_its_session(nights, aggregator):
    learned_in = nights.add(*FIXED)
    nights.run()
    guarded = nights.note(LESSONS) + "  - guard: `docker-compose *`\n"
    nights.save_by_hand(LESSONS, guarded)
    item_id = nights.id_of(LESSON)
    with pytest.raises(FleetmemError, match="guard"):
        NightlyWriter(aggregator).retire(item_id, curated=True)
    assert operations.undo_dream(aggregator, None)["kept"] == [item_id]
    assert nights.note(LESSONS) == guarded
    operations.forget_by_id(aggregator, learned_in["id"])
    assert nights.texts == [LESSON] and "`docker-compose *`" in nights.note(LESSONS)
