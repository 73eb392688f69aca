from itertools import product

import pytest

from fleetmem.host.sources import commits

HERE_DOCUMENT = "git add . && git commit -q -m \"$(cat <<'EOF'\nMove the port\n\nWhy.\nEOF\n)\""
MOVED = {"1a2b3c4": "Move the port"}


@pytest.mark.parametrize(
    ("command", "output", "made"),
    [
        ("git commit", "lint ok\n[main 1a2b3c4] Move the port\n 1 file changed", MOVED),
        ("git commit", "[main (root-commit) 1a2b3c4] Move the port\r\n", MOVED),
        ("git rebase --continue", "[detached HEAD 1a2b3c4] Move the port", MOVED),
        ("git commit", "\x1b[2K[fix/a 1a2b3c4] Move the port\x1b[0m", MOVED),
        ("git commit", "[a 1111111] One\n[a 2222222] Two", {"1111111": "One", "2222222": "Two"}),
        (f"{HERE_DOCUMENT} && git log --oneline", "1a2b3c4 Move the port\n9999999 Old", MOVED),
        ("git commit -qam 'Move the port'; git log", "1a2b3c4 (HEAD -> a) Move the port", MOVED),
        ('git commit -qm "Move the port"', "commit 1a2b3c4\nDate: x\n\n    Move the port", MOVED),
        ('rtk git commit -m "Move the port"', "ok \u2713 1a2b3c4", MOVED),
        ('git commit -m "Move the port"; git log', "nothing to commit\n1a2b3c4 Move the port", {}),
        ("git log --oneline  # before the commit", "1a2b3c4 Move the port", {}),
        ("git commit", "[ERROR] hook failed\n  [main 1a2b3c4] quoted from elsewhere", {}),
    ],
)
def test_a_commit_is_read_from_its_commands_output(command, output, made):
    assert commits.made(command, output) == made


@pytest.mark.parametrize(
    "command",
    ["cat commit.log", "tail release.log", "git log --grep merge", "grep -r 'git commit' ."],
)
def test_a_command_that_only_shows_a_commit_made_none(command):
    assert not commits.may_commit(command)


@pytest.mark.parametrize(
    "command",
    ["git -C a commit", "cd a && git cherry-pick b", "make release", "./scripts/commit.sh x"],
)
def test_git_and_scripts_that_are_named_so_may_commit(command):
    assert commits.may_commit(command)


def test_the_quick_look_rules_out_nothing_that_the_pattern_finds():
    words = ("git", "-C", "make", "./do", "ci", "merge", "rebase", "commit", "release", "&&")
    for command in map(" ".join, product(words, repeat=3)):
        assert commits.may_commit(command) == bool(commits._MAKES_COMMITS.search(command))
