"""Reads `rules.toml`, which says what each of its fields means."""

import re
import tomllib
from fnmatch import translate
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, PlainValidator

from fleetmem.aggregator.locks import lazy
from fleetmem.core import digests

Verdict = Literal["look", "change", "work"]


class Words:
    """Only those with wildcards become a pattern, at first use: all would slow every start."""

    def __init__(self, written: str) -> None:
        self.written = written
        self._wild = [word for word in written.split() if not set(word).isdisjoint("*?[")]
        self._plain = frozenset(written.split()).difference(self._wild)

    def match(self, word: str) -> bool:
        return word in self._plain or bool(self._wild and self._pattern.match(word))

    @lazy
    def _pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(map(translate, self._wild)))


_Words = Annotated[Words, PlainValidator(lambda written: Words(written))]
_NONE = Words("")


class Rule(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, ignored_types=(lazy,))

    programs: _Words
    acts_on: Literal["machine", "files", "project"] = "machine"
    system_wide: _Words = _NONE
    looks: _Words = _NONE
    may_look: _Words = _NONE
    changes: _Words = _NONE
    works: _Words = _NONE
    otherwise: Verdict = "change"
    bare: Verdict | None = None
    writes_last: bool = False

    def verdict(self, arguments: list[str]) -> Verdict:
        if any(map(self._telling.match, arguments)) and (told := self._told_by(arguments)):
            return told
        if self.bare and all(word.startswith("-") for word in arguments):
            return self.bare
        return self.otherwise

    @lazy
    def _telling(self) -> Words:
        """All the words that `_told_by` knows. Most commands have none."""
        lists = (_RULES.only_asks, self.looks, self.works, self.changes, self.may_look)
        return Words(" ".join(words.written for words in lists))

    def _told_by(self, arguments: list[str]) -> Verdict | None:
        if any(map(_RULES.only_asks.match, arguments)):
            return "look"
        for word, following in zip(arguments, [*arguments[1:], ""], strict=False):
            if self.looks.match(word):
                return "look"
            if self.works.match(word):
                return "work"
            if self.changes.match(word) and following != "/dev/null":
                return "change"
        return "look" if any(map(self.may_look.match, arguments)) else None


class _Rules(BaseModel):
    only_asks: _Words
    rule: list[Rule]


_TEXT = Path(__file__).with_name("rules.toml").read_text(encoding="utf-8")
_RULES = _Rules.model_validate(tomllib.loads(_TEXT))
_UNKNOWN = Rule.model_validate({"programs": "*", "acts_on": "project"})
VERSION = digests.of_value(_TEXT)


@lru_cache(maxsize=4096)
def of_program(name: str) -> Rule:
    return next((rule for rule in _RULES.rule if rule.programs.match(name)), _UNKNOWN)


def is_known(name: str) -> bool:
    return of_program(name) is not _UNKNOWN
