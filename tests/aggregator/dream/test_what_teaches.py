"""Which events the nightly run may learn from."""

import pytest

from fleetmem.aggregator.dream import review
from tests.support.dreaming import FIXED, answer, failed, reply, worked

RULE = "From now on, use nftables for firewall rules."


@pytest.mark.parametrize(
    ("flags", "lessons"),
    [
        ({}, 1),
        ({"failed": None}, 0),
        ({"failed": None, "refused": True}, 0),
        ({"retracted": True}, 0),
    ],
)
def test_only_a_command_that_is_known_to_have_worked_is_a_fix(nights, flags, lessons):
    nights.add(*FIXED[:2], {**worked("docker compose up -d"), **flags})
    nights.run(engine="heuristic")
    assert len(nights.texts) == lessons


@pytest.mark.parametrize(
    ("event", "learned"),
    [
        ({"type": "answer", "question": "Which firewall?", "text": RULE}, True),
        ({"type": "answer", "question": RULE, "text": "No"}, False),
        ({"type": "plan", "text": RULE, "approved": True}, False),
        ({"type": "prompt", "text": RULE, "retracted": True}, False),
    ],
)
def test_a_rule_is_learned_only_from_words_that_the_person_stands_by(nights, event, learned):
    nights.add("Open the port.", event)
    nights.run(engine="heuristic")
    assert nights.texts == ["Use nftables for firewall rules."] * learned


def test_a_model_is_not_told_that_an_unknown_or_refused_command_worked(nights):
    nights.add(
        "Build it.",
        {"type": "command", "text": "make"},
        {"type": "command", "text": "npm ci", "refused": True},
    )
    asked = []
    nights.run(lambda request: asked.append(request.text) or answer())
    assert "[2] command: make\n[3] refused: npm ci" in asked[0]


@pytest.mark.parametrize(
    "specs",
    [
        [failed("git cherry-pick 1a2b3c4", "unknown option"), worked("git cherry-pick 5d6e7f8")],
        [failed("gh pr merge 12", "HTTP 404: Not Found"), worked("gh pr merge 13")],
        [failed("./a/run.sh", "./a/run.sh: not found"), worked("./b/run.sh")],
        [failed("make up -j2", "old.c: warning: this is deprecated"), worked("make up -j1")],
        [failed("git push", "Permission denied (publickey)."), worked("git push backup")],
        [failed("bake all", "sh: yq: command not found"), worked("bake all --fast")],
    ],
)
def test_no_lesson_is_about_one_occasion_or_gives_a_cause_that_the_error_lacks(nights, specs):
    nights.add("Go on.", *specs)
    nights.run(engine="heuristic")
    assert nights.texts == []


def test_a_mistake_that_recurs_with_other_arguments_is_one_lesson_without_them(nights):
    for number in (4711, 4712):
        wrong, right = (
            f"cd /srv && tk close {number} {o} 'all done'" for o in ("--why", "--reason")
        )
        nights.add("Close it.", failed(wrong, "unknown flag: --why"), worked(right))
    nights.run(engine="heuristic")
    assert nights.texts == [
        "Use `tk close --reason` instead of `tk close --why`, which fails because it does not take "
        "that option."
    ]


def test_a_doubtful_rule_waits_in_review(nights):
    nights.add("Maybe we should always pin image tags.")
    nights.run(engine="heuristic")
    assert nights.texts == []
    assert "always pin image tags" in nights.note(review.PATH)


NOT_FOUND = "sh: {}: command not found"


@pytest.mark.parametrize(
    ("wrong", "error", "right", "is_learned"),
    [
        ("pytest -x", NOT_FOUND.format("pytest"), "uv run pytest -x", True),
        ("docker compose up", NOT_FOUND.format("docker"), "podman compose up", True),
        ("yamllint site.yml", NOT_FOUND.format("yamllint"), "ansible-playbook site.yml", False),
        ("make lint", "make: *** No rule to make target 'lint'.", "make build", False),
        ("rm -rf cache", "rm: cache: Permission denied", "sudo rm -rf cache", False),
    ],
)
def test_the_next_thing_that_was_tried_is_no_fix(nights, wrong, error, right, is_learned):
    nights.add("Go on.", failed(wrong, error), worked(right))
    nights.run(engine="heuristic")
    assert [text.partition(", which")[0] for text in nights.texts] == [
        f"Use `{right}` instead of `{wrong}`"
    ] * is_learned


def test_a_rule_that_the_next_message_takes_back_is_not_learned(nights):
    nights.add(RULE, reply("I will."), "Hm, scratch that.")
    nights.run(engine="heuristic")
    assert nights.texts == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Always squash feature branches.", "Never squash feature branches."),
        ("Use podman, not docker.", "No, use docker instead of podman."),
    ],
)
@pytest.mark.parametrize("is_one_night", [True, False])
def test_a_rule_gives_way_to_its_newer_opposite(nights, old, new, is_one_night):
    nights.add("Go on.", reply("Done."), old)
    if not is_one_night:
        nights.run(engine="heuristic")
    nights.add("Go on.", reply("Done."), new, day=12)
    nights.run(engine="heuristic")
    (kept,) = nights.texts
    assert new[-20:-1] in kept


def test_a_rule_that_the_model_passes_over_waits_in_review(nights):
    nights.add(RULE)
    nights.run(lambda request: answer())
    assert nights.texts == []
    assert "nftables" in nights.note(review.PATH)
