"""Finds what had to change in a command, where its error shows why and it will happen again."""

import re
import shlex
from collections.abc import Callable
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from fleetmem.aggregator.dream import mistakes
from fleetmem.aggregator.dream.replay import Step
from fleetmem.core import routines
from fleetmem.core.touched import shell

_ANY = "…"  # stands for what belongs to one occasion
_MOST_WORDS, _MOST_CHANGED_WORDS = 10, 4
_MOST_COMPARED_WORDS = 40
_PARTICULAR = re.compile(r"[\s/${}*`#]|\.\w{1,5}$|^[0-9a-f]{7,40}$|^[\W\d]*\d[\W\d]*$|^HEAD\W")
_OWN_FOLDER = re.compile(r"/(?:tmp|home|Users|root|private)/|~")

_STAND_INS = (
    {"docker", "podman", "nerdctl"},
    {"npm", "pnpm", "yarn", "bun"},
    {"apt", "apt-get", "dnf", "yum", "apk", "zypper", "brew"},
    {"terraform", "tofu"},
    {"curl", "wget"},
    {"netstat", "ss"},
    {"ifconfig", "ip"},
)
_RUN_IN_PROJECT = re.compile(
    r"(?:uv|poetry|pdm|hatch|pipenv|pixi) run|(?:pnpm|npm|bundle) exec|python3? -m"
    r"|uvx|npx|bunx|pnpm|yarn|mise (?:exec|x) --|nix develop -c"
)
# A refusal protects these from a slip, so root is not the lesson.
_NEVER_AS_A_HABIT = frozenset({"rm", "rmdir", "mv", "dd", "shred", "chmod", "chown", "kill"})


class Respelling(NamedTuple):
    wrong: str
    right: str
    cause: str  # in our words, since an error's are untrusted
    culprit: str  # the same whenever this mistake is made
    is_of_project: bool


class _Change(NamedTuple):
    wrong: list[str]
    right: list[str]
    line: str  # of the error

    @property
    def removed(self) -> list[str]:
        return [word for word in self.wrong if word not in self.right]

    @property
    def added(self) -> list[str]:
        return [word for word in self.right if word not in self.wrong]

    def named(self, words: list[str]) -> str | None:
        """The first of them that the error names."""
        for word in words:
            name = re.escape(word.rpartition("/")[2].partition("=")[0].lstrip("-"))
            if name and word != _ANY and re.search(rf"(?<![\w/]){name}(?![\w-])", self.line):
                return word
        return None


def _removed_and_named(change: _Change) -> str | None:
    return change.named(change.removed)


def _misnamed(change: _Change) -> str | None:
    """Its other name, or a way to reach it. An unlike name is another thing that was tried."""
    word = _removed_and_named(change)
    if word is None:
        return change.named(change.wrong[:1]) if _is_wrapped(change.wrong, change.right) else None
    name = word.rpartition("/")[2]
    is_known = any(name in group and not group.isdisjoint(change.added) for group in _STAND_INS)
    return word if is_known or any(_are_alike(name, new) for new in change.added) else None


def _are_alike(old: str, new: str) -> bool:
    new = new.rpartition("/")[2]
    return old in new or new in old or SequenceMatcher(None, old, new).ratio() > 0.6


def _is_wrapped(wrong: list[str], right: list[str]) -> bool:
    runner = " ".join(right[: -len(wrong)])
    return right[-len(wrong) :] == wrong and bool(_RUN_IN_PROJECT.fullmatch(runner))


def _subcommand(change: _Change) -> str | None:
    word = change.named(change.wrong[1:4])
    pair = word and change.wrong[change.wrong.index(word, 1) - 1 :][:2]
    return " ".join(pair) if pair and not set(pair).isdisjoint(change.removed) else None


def _option(change: _Change) -> str | None:
    """Some programs name only a letter of it."""
    if change.wrong[0] != change.right[0]:
        return None
    options = [word for word in change.removed if word.startswith("-")]
    others = [word for word in change.wrong if word.startswith("-") and word not in options]
    is_only_one = len(options) == 1 and not (change.named(others) or "--" in change.line)
    return change.named(options) or (options[0] if is_only_one else None)


def _without_root(change: _Change) -> str | None:
    is_only_root = change.added in (["sudo"], ["doas"]) and not change.removed
    is_safe = "publickey" not in change.line and change.wrong[0] not in _NEVER_AS_A_HABIT
    return change.wrong[0] if is_only_root and is_safe else None


def _program(*names: str) -> Callable[[_Change], str | None]:
    return lambda change: next((word for word in change.wrong if word in names), None)


_UNKNOWN_OPTION = "it does not take that option"
_NO_SUCH_TASK = "it does not find what it is to run"
# The error, the cause, and what finds the word to blame: without one, it is not that cause.
_CAUSES: tuple[tuple[str, str, Callable[[_Change], str | None]], ...] = (
    (r"externally.managed", "the system's Python is externally managed", _program("pip", "pip3")),
    (
        r"command not found|: not found$|not recognized as",
        "that command is not there",
        _misnamed,
    ),
    (
        r"is not a \S+ command|un(?:known|recogni[sz]ed) (?:sub)?command",
        "there is no `{}`",
        _subcommand,
    ),
    (
        r"(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected) (?:shorthand )?"
        r"(?:option|flag|argument)|no such option|flag provided but not defined",
        _UNKNOWN_OPTION,
        _option,
    ),
    (
        r"permission denied|not permitted|are you root|must be (?:run as )?root|access denied"
        r"|eacces|authentication (?:is )?required|superuser",
        "permission is denied",
        _without_root,
    ),
    (
        r"unit \S+ (?:not found|could not be found|not loaded)",
        "there is no such unit",
        _removed_and_named,
    ),
    (
        r"unable to locate package|no match for argument|no matching distribution"
        r"|no installation candidate",
        "there is no such package",
        _removed_and_named,
    ),
    (r"no module named|missing script|no rule to make target", _NO_SUCH_TASK, _misnamed),
    (
        r"subsystem request failed|sftp-server",
        "the other machine has no SFTP server",
        _program("scp"),
    ),
    (
        r"deprecated|no longer supported|has been removed",
        "that form is no longer supported",
        _removed_and_named,
    ),
)


def between(failed: Step, worked: Step) -> Respelling | None:
    for cue, cause, find_culprit in _CAUSES:
        line = re.search(rf"(?im)^.*(?:{cue}).*$", failed.error)
        pairs = _variants(failed.text, worked.text) if line else []
        for change in (_Change(*pair, line[0].strip()) for pair in pairs if line):
            culprit = find_culprit(change)
            if culprit and not re.search(cue, worked.error, re.I):
                return _respelling(change, cause, culprit)
    return None


def _respelling(change: _Change, cause: str, culprit: str) -> Respelling | None:
    wrong, right = " ".join(change.wrong), " ".join(change.right)
    # A command that only inspects teaches nothing lasting, except how an option is spelled.
    only_looks = mistakes.only_looks(wrong) or mistakes.only_looks(right)
    if only_looks and not (cause == _UNKNOWN_OPTION and _respells_option(change)):
        return None
    is_wrapped = _is_wrapped(change.wrong, change.right)
    is_of_project = cause == _NO_SUCH_TASK or is_wrapped or any(routines.in_command(right))
    if cause == _UNKNOWN_OPTION:
        wrong = _with_options(change.wrong, [culprit])
        right = _with_options(change.right, change.added)
    if wrong == right or max(len(wrong.split()), len(right.split())) > _MOST_WORDS:
        return None
    culprit_of_program = f"{mistakes.program(wrong)} {culprit}"
    return Respelling(wrong, right, cause.format(culprit), culprit_of_program, is_of_project)


def _variants(failed: str, worked: str) -> list[tuple[list[str], list[str]]]:
    """The same command with a small change, not the next thing that the agent went on to."""
    before, after = (list(map(_general, shell.simple_commands(each))) for each in (failed, worked))
    return [
        (wrong, right)
        for wrong in before
        for right in after
        if max(len(wrong), len(right)) <= _MOST_COMPARED_WORDS
        and wrong not in after
        and right not in before
        and _is_variant(wrong, right)
    ]


def _is_variant(wrong: list[str], right: list[str]) -> bool:
    """They differ in one place, by a few words, and not only in what belongs to the occasion."""
    if _is_wrapped(wrong, right):
        return True
    edits = SequenceMatcher(None, wrong, right, autojunk=False).get_opcodes()
    if sum(edit[0] != "equal" for edit in edits) != 1:
        return False
    before, after = (set(re.findall(r"[^\W\d_]+|…", " ".join(each))) for each in (wrong, right))
    changed = (set(wrong) ^ set(right)) - {_ANY}
    is_alike = len(before & after) * 2 >= len(before) and len(before & after) * 3 >= len(after)
    return is_alike and 0 < len(changed) <= _MOST_CHANGED_WORDS


def _general(words: list[str]) -> list[str]:
    """Without commits, numbers, paths and messages. Where a program is may be the lesson."""
    if "ssh" in words[:2]:
        words = " ".join(words).split()
    general: list[str] = []
    for word in words:
        is_program = general in ([], ["sudo"]) and "=" not in word and not _OWN_FOLDER.match(word)
        option, equals, value = word.partition("=")
        if equals and re.fullmatch(r"[\w-]+", option):
            general.append(f"{option}={_ANY}" if _PARTICULAR.search(value) else word)
        else:
            general.append(word if is_program or not _PARTICULAR.search(word) else _ANY)
    return [word if _ANY in word else shlex.quote(word) for word, _ in groupby(general)]


def _with_options(words: list[str], changed: list[str]) -> str:
    """The program, its subcommands and the options that changed."""
    named = re.match(r"\S+(?: [a-z][a-z-]*(?: [a-z]{2,10})?(?!\S))?", " ".join(words))
    assert named
    return " ".join([named[0], *(word for word in changed if word.startswith("-"))])


def _respells_option(change: _Change) -> bool:
    """One option gave way to another that starts alike, and nothing else changed."""
    if len(change.removed) != 1 or len(change.added) != 1:
        return False
    old, new = (re.match(r"--?(\w)", each.lower()) for each in (*change.removed, *change.added))
    return bool(old and new and old[1] == new[1] and "--help" not in change.right)
