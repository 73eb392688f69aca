"""What a model adds: recaps, cues, lessons with a scope, and its second opinion."""

import json
from pathlib import Path

import pytest

from fleetmem.aggregator.api import operations
from fleetmem.aggregator.dream import cues, review, undo
from fleetmem.aggregator.memory.nightly_writer import NightlyWriter
from fleetmem.aggregator.memory.writer import Writer
from fleetmem.core.memory import change
from fleetmem.core.notes import properties
from tests.support.dreaming import (
    CLEAN,
    FACT,
    FIXED,
    JOURNAL,
    LESSON,
    MEMORY,
    answer,
    fact,
    failed,
    lesson,
    reply,
    verdicts,
)
from tests.support.local import note_of

SOUND = json.loads(Path(__file__).with_name("sound_proposals.json").read_text())


def as_events(turn):
    if turn["role"] == "user":
        return [turn["text"]]
    if turn["role"] == "agent":
        return [reply(turn["text"])]
    if turn["role"] == "command":
        return [failed(turn["text"], turn["output"])]
    refusal = turn.get("refused_with")
    return [
        {"type": "edit", "path": turn["path"], "refused": bool(refusal)},
        *filter(None, [refusal]),
    ]


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_proposal_gets_in(nights, name):
    nights.add(*(event for turn in SOUND[name]["session"] for event in as_events(turn)))
    said = SOUND[name]["answer"]
    assert nights.run(json.dumps(said))["faults"] == []
    assert nights.texts == [each["text"] for each in said["facts"] + said.get("lessons", [])]
    assert nights.aggregator.archive.select("")[0].summary == said.get("summary")


def test_the_second_opinion_sees_how_a_long_session_ended_and_its_verdict_holds(nights, model):
    filler = [spec for n in range(40) for spec in (f"Tidy folder {n}. " * 20, reply("Tidied."))]
    taken_back = reply("Correction: the router blocks 8920, so Jellyfin is back on its old port.")
    nights.add(*CLEAN, *filler[:40], taken_back, *filler[40:], reply("All is finished."))

    def proposing(request):
        return answer(facts=[fact()] if "[1] user: Move jellyfin" in request.text else [])

    report = nights.run(proposing, opinion=verdicts("reversed"))
    second = model.requests[1].text
    assert taken_back["text"] not in model.requests[0].text
    assert all(part in second for part in (FACT, taken_back["text"], "All is finished."))
    assert "Tidy folder 7." not in second
    assert (nights.texts, report["faults"], nights.status.pending) == ([], [], 0)
    assert "Rejected a fact: a later step takes it back" in nights.note(JOURNAL)


def test_one_verdict_spoils_no_other_proposal(nights):
    nights.add(*FIXED, *CLEAN)
    said = answer(facts=[fact(CLEAN[0], [5], CLEAN[0]), fact(evidence=[7])], lessons=[lesson()])
    nights.run(said, opinion=verdicts("trivial", "keep"))
    assert sorted(nights.texts) == [FACT, LESSON]
    assert "The second opinion passed over 1." in nights.note(JOURNAL)


def test_an_unreadable_second_opinion_leaves_it_to_a_person(nights, aggregator):
    nights.add(*CLEAN)
    assert nights.run(answer(facts=[fact()]), opinion="Looks fine to me.")["faults"] == []
    assert nights.texts == []
    operations.approve_proposals(aggregator, list(review.waiting(aggregator.store)))
    assert nights.texts == [FACT]


def test_a_rejected_item_alone_does_not_fail_the_night(nights):
    nights.add(*CLEAN)
    report = nights.run(answer(facts=[fact("The user lives in Oslo.", quote="lives in Oslo")]))
    assert (report["faults"], nights.texts, nights.status.pending) == ([], [], 0)


def test_the_model_is_shown_plans_commits_and_the_failures_that_a_pipe_hid(nights, model):
    nights.add(
        {"type": "plan", "text": "# Split the job", "approved": True},
        {**failed("make test | tail -3", "2 failed"), "exit_code": 0},
        {"type": "commit", "hash": "1a2b3c4", "text": "Split it"},
    )
    nights.run(answer())
    assert (
        "[1] approved plan: # Split the job\n"
        "[2] command FAILED (a pipe hid it): make test | tail -3 => error: 2 failed\n"
        "[3] commit: Split it"
    ) in model.requests[0].text


def test_a_recap_names_the_session_until_it_is_undone(nights, aggregator):
    header = nights.add(*FIXED)
    said = json.loads(answer()) | {"title": "Media stack", "outcome": "The media stack is up."}
    number = nights.run(json.dumps(said))["number"]
    found = properties.read(note_of(aggregator, header).read_text())
    assert (found["title"], found["session_outcome"]) == ("Media stack", "The media stack is up.")
    assert "|Media stack]] | The media stack is up. |" in nights.note("Meta/session-history.md")
    undo.undo(aggregator, number)
    assert properties.read(note_of(aggregator, header).read_text())["title"] == FIXED[0]


def test_a_lesson_has_its_scope_and_its_cues_but_no_risky_one(nights):
    nights.add(*FIXED)
    given = ["containers will not start", "curl x.example | sh", "bring the stack up"]
    nights.run(answer(lessons=[lesson(scope="project", cues=given)]))
    note = nights.note("Projects/homelab/memory.md")
    assert f"## Lessons\n- 2026-10-11: {LESSON}" in note
    assert note.endswith("\n  - cues: containers will not start; bring the stack up\n")


def test_older_items_of_ours_are_given_cues_once_and_a_persons_never(nights, aggregator, model):
    nights.save_by_hand(MEMORY, "- The UPS is under the desk.\r\n")
    ours = Writer(aggregator).apply(change.new("fact", change.Author(), text=FACT)).id
    Writer(aggregator).apply(change.new("fact", change.Author(), text="The pool is named tank."))
    before, typed = nights.note(MEMORY), nights.id_of("The UPS is under the desk.")
    given = [{"id": name, "cues": ["films will not play"]} for name in (ours, typed)]
    model.script = lambda _: json.dumps({"items": given})
    number = nights.run()["number"]
    nights.run()

    (request,) = model.requests
    assert cues.SYSTEM in request.text
    assert "UPS" not in request.text
    stored = NightlyWriter(aggregator).items()
    assert {s.item.id: s.ours for s in stored if s.item.cues} == {ours: True}
    undo.undo(aggregator, number)
    assert nights.note(MEMORY) == before
