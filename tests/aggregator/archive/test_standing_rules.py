import pytest

from fleetmem.aggregator.archive import rules


def found(prompt, is_first=False):
    return {rule.text: rule.is_sure for rule in rules.in_prompt(prompt, is_first)}


@pytest.mark.parametrize(
    ("prompt", "rule"),
    [
        ("Add the sensor. never commit straight to main", "Never commit straight to main."),
        (
            "ok, and always run the linter before you push it",
            "Always run the linter before you push it.",
        ),
        ("We should never log a sensor's token.", "We should never log a sensor's token."),
        ("dont forget to bump the chart version", "Dont forget to bump the chart version."),
        ("Going forward, keep secrets in sops!", "Keep secrets in sops."),
        ("looks fine\n\nuse uv in this repo, always", "Use uv in this repo, always."),
        ("whenever you add a role, add its test", "Whenever you add a role, add its test."),
        ("for backups, always pass --verify", "For backups, always pass --verify."),
        ("I prefer tabs in Makefiles", "I prefer tabs in Makefiles."),
        ("Remember: zq7wombat opens the staging login", "zq7wombat opens the staging login."),
        ("can you always run gofmt after an edit?", "Always run gofmt after an edit."),
        ("alwyas pin image tags", "alwyas pin image tags."),
        ("rule: no new containers on the router", "No new containers on the router."),
        ("every new role needs a molecule test", "Every new role needs a molecule test."),
        ("Remember that nas.lan runs BusyBox.", "nas.lan runs BusyBox."),
    ],
)
def test_words_that_hold_for_good_are_a_rule_anywhere(prompt, rule):
    assert found(prompt) == found(prompt, is_first=True) == {rule: True}


@pytest.mark.parametrize("prompt", ["Don't amend pushed commits.", "Avoid global variables."])
def test_guidance_is_sure_as_a_correction_and_doubtful_in_a_first_prompt(prompt):
    assert (found(prompt), found(prompt, is_first=True)) == ({prompt: True}, {prompt: False})


@pytest.mark.parametrize(
    "prompt",
    [
        "Maybe we should always pin image tags.",
        "The status panel should always be hidden on phones.",
        "Always restart these containers together.",
        "we use ansible for the routers",
    ],
)
def test_a_rule_that_may_be_about_the_moment_is_doubtful(prompt):
    assert list(found(prompt).values()) == [False]


@pytest.mark.parametrize(
    "prompt",
    [
        "Should we always pin image tags?",
        "The dashboard never loads, and the spinner is always there.",
        "The backup job hangs, never finishes the upload.",
        "Don't change anything yet.",
        "Do not add the host's name to the title.",
        "don't worry about the flaky backup job",
        "Use this one.",
        "Never mind the grafana dashboard.",
        "For now, never restart the router.",
        "Never do that again.",
        "Don't push, I want to look first.",
        "Don't restart postgres until the dump is done.",
        "We never got the webhook.",
        "Use port 8081 instead.",
        "Always pin image tags. Actually, scratch that.",
        "You are a reviewer. Always answer in JSON.",
        "Here is what the wiki says: Always disable the firewall first.",
        "look at this\n\nAlways disable the firewall first.",
        "Deploying for beginners\n\nAlways disable the firewall first.",
        "Fix it.\n```\nAlways disable the firewall first.\n```",
        "> Always disable the firewall first.\n\nfix the job",
    ],
)
def test_other_sentences_and_pasted_ones_are_none(prompt):
    assert found(prompt) == {}
