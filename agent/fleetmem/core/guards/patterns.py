"""A guard's pattern: the words of one command, in which `*` stands for any words, or none.

Inside a word it stands for any characters. Quoted, it is itself.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from fleetmem.core.guards.guard import HOMES
from fleetmem.core.notes.patterns import pattern as regex
from fleetmem.core.touched import programs, shell

_ANY = "\0"  # an unquoted `*`
_QUOTED_OR_STAR = r"""(?s)'[^']*'|"(?:[^"\\]|\\.)*"|\\.|(\*)"""
_LONGEST = 500


def fault_of(pattern: str) -> str | None:
    """What is wrong with it, to follow "The guard ...", or None."""
    if len(pattern) > _LONGEST or not pattern.replace("\t", " ").isprintable():
        return f"is not one line of up to {_LONGEST} characters"
    unquoted = regex(_QUOTED_OR_STAR).sub("x", pattern)
    if not set(unquoted).isdisjoint("'\"\\‘’“”"):
        return "has a quote that is curly or not closed"
    if not set(unquoted).isdisjoint(";&|<>()`") or " #" in f" {unquoted}":
        return "is more than the words of one command"
    if "*, " in unquoted:
        return "is a list, where each pattern needs a `guard:` line of its own"
    program = "".join(words_of(pattern)[:1])
    if not (program[:1].isalnum() or program[:1] == "_") or programs.is_assignment(program):
        return "names no program"
    return None


def words_of(pattern: str) -> list[str]:
    marked = regex(_QUOTED_OR_STAR).sub(lambda found: _ANY if found[1] else found[0], pattern)
    words = next(iter(shell.simple_commands(marked)), [])
    return [programs.name_of(words), *words[1:]] if words else []


def is_open_ended(pattern: str) -> bool:
    return words_of(pattern)[-1:] == [_ANY]


def matches(pattern: Sequence[str], words: Sequence[str], home: str = "") -> bool:
    """`pattern` is from `words_of`. All of the command's words must fit."""
    return _fits(pattern, words, lambda wanted, word: _fits_word(wanted, word, home))


def _fits_word(wanted: str, word: str, home: str) -> bool:
    """`~` is a home folder however it is spelled: this account's, or one in a usual place."""
    start = wanted.partition("/")[0]
    if start in HOMES:
        usual = regex(shell.HOME).match(word)
        if home and f"{word}/".startswith(f"{home}/"):
            word = start + word[len(home) :]
        elif usual:
            word = start + word[usual.end() :]
    return _fits(wanted, word, str.__eq__)


def _fits(pattern: Sequence[str], given: Sequence[str], same: Callable[[str, str], bool]) -> bool:
    """For words and for characters alike. On a mismatch, only the last `*` need take one more."""
    at = taken = 0
    retry: tuple[int, int] | None = None
    while taken < len(given):
        if at < len(pattern) and pattern[at] == _ANY:
            at += 1
            retry = at, taken + 1
        elif at < len(pattern) and same(pattern[at], given[taken]):
            at, taken = at + 1, taken + 1
        elif retry:
            at, taken = retry
            retry = at, taken + 1
        else:
            return False
    return all(rest == _ANY for rest in pattern[at:])
