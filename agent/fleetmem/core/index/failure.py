"""A failed command, cut down to what tells it from other failures: its programs and its error.

Paths, echoed arguments and the rest of the output are left out: all of a project's failures
share those.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from fleetmem.core.index import reasons, word_weights
from fleetmem.core.index.fixes import error_lines, names_trouble
from fleetmem.core.index.terms import term, terms_of, word_groups
from fleetmem.core.index.text import storable
from fleetmem.core.index.vocabulary import STOP_WORDS, base_form
from fleetmem.core.touched import programs
from fleetmem.core.touched.runs import runs

COMMAND_CHARS = 4000
LINE_CHARS = 300
SHORT_OUTPUT_LINES = 4  # each of so few may be part of the message
MOST_LINES = 40
PHRASE_WORDS, QUOTE_WORDS = 3, 4  # in a row; a whole clause of three is a quote too

# They stand around the command that matters.
_INCIDENTAL = frozenset({"cd", "echo", "export", "for", "head", "printf", "set", "sleep", "tail"})
# An echoed command, a line of source code or of a diff, a search result, the title of a test.
_QUOTED = re.compile(
    r"[$>+] |\d+(?: +\d+)?(?:\t| *[|│:])|[|│✓✔✗✘]|\((?:pass|fail)\)|at \S+ \(|\S+:\d+:\s{2}"
)
# The command that a task runner ran, as it repeats it at the end of its error.
_REPEATED_COMMAND = re.compile(r": `[^`]+ [^`]*`?$")
_MARKED = re.compile(r"^[×✖❌!]|\berr_|\bsig(?:abrt|kill|segv|term)|abort|conflict|unexpected")
# What any failure says.
_STOCK = (
    r"\b(?:os error|exit(?:ed)?(?: with)? (?:code|status)) \d+"
    r"|^(?:fatal|err|warn(?:ing)?)\b|\b(?:errors?|fail(?:s|ed|ures?)?)\b"
)
_SPEAKER = re.compile(r"\W*([\w-]+)(?::| -)")
_CLAUSE_END = re.compile(r"[:;.!?,](?:\s|$)|[()\[\]]")
_FOLDER_NAME = re.compile(r"(?<=/)[\w.-]+(?=/)")
_FOLDERS = re.compile(r"\S*/")
_NAME = re.compile(r"[a-z][\w+-]*")
_WORD = re.compile(r"-{0,2}[^\W_]+(?:[-_.:'][^\W_]+)*")


class Line(NamedTuple):
    """A line of the error."""

    weights: dict[str, float]  # of the words that are its own
    phrases: list[str]  # runs of words that a lesson may also have by accident
    quotes: list[str]  # longer ones, that it cannot
    is_message: bool  # it says what went wrong, unlike the output around it
    speaker: str  # the tool that it begins with, as in "husky - script failed"


class Failure:
    def __init__(self, command: str, error: str, project: str | None = None) -> None:
        command, error = storable(command[:COMMAND_CHARS]), storable(error)
        self.typed = set(words_of(command))
        self.programs = {name for run in runs(command) for name in _programs(run.words)}
        lines = error_lines(error)
        own_lines = _own(lines)
        messages = _messages(own_lines)
        # What each common reason was said of, such as the command that was not found.
        self.reasons: dict[reasons.Reason, set[str]] = {}
        for line in messages:
            if reason := reasons.of_error(line):
                self.reasons.setdefault(reason, set()).update(_subjects(reason, line))
        # The names of the project and its folders are all over its output, and its lessons.
        folders = dict.fromkeys(_FOLDER_NAME.findall("\n".join(lines)))
        places = [name for name in folders if word_weights.weight(name) == 1]
        places.append((project or "").removeprefix("repo_").partition("__")[0])
        echoed = set(terms_of(" ".join([command, *places])))
        self.said = "\n".join(messages)
        self.lines = [
            self._read(without_paths(line), echoed, line in messages) for line in own_lines
        ]

    def _read(self, line: str, echoed: set[str], is_message: bool) -> Line:
        speaker = label[1] if (label := _SPEAKER.match(line)) else ""
        for pattern in (_STOCK, *(reason.in_error for reason in self.reasons)):
            line = re.sub(pattern, ": ", line)
        weights = {
            word: word_weights.weight(base_form(word))
            for word, *_ in word_groups(line)
            if term(word) not in echoed
        }
        clauses = [words_of(clause) for clause in _CLAUSE_END.split(line)]
        quotes = [*_in_a_row(clauses, QUOTE_WORDS), *(c for c in clauses if len(c) == PHRASE_WORDS)]
        phrases = self._with_own(_in_a_row(clauses, PHRASE_WORDS), 1)
        return Line(weights, phrases, self._with_own(quotes, 2), is_message, speaker)

    def _with_own(self, phrases: list[list[str]], least: int) -> list[str]:
        """Those with so many words that are neither grammar nor the command again."""
        return [
            " ".join(each) for each in phrases if len(set(each) - STOP_WORDS - self.typed) >= least
        ]


def programs_run(command: str) -> set[str]:
    return {_program(run.words) for run in runs(command)}


def words_of(text: str) -> list[str]:
    """In lower case. An option keeps its dashes, and a name such as lint:fix is one word."""
    return _WORD.findall(text.lower().replace("’", "'"))


def without_paths(text: str) -> str:
    return " ".join(word for word in text.split() if "/" not in word)


def _program(words: list[str]) -> str:
    return programs.name_of(programs.unwrap(words)).lower()


def _programs(words: list[str]) -> Iterator[str]:
    """The program, and what it is told to do or run, as in `git push` or `npx prisma`."""
    program = _program(words)
    if not program or program in _INCIDENTAL:
        return
    yield from (program, program.rstrip("0123456789.") or program)
    operands = [word for word in programs.unwrap(words)[1:] if not word.startswith("-")]
    for word, least in zip(operands, (word_weights.COMMON_WEIGHT, 1.0)):
        if _NAME.fullmatch(word) and word not in STOP_WORDS and word_weights.weight(word) >= least:
            yield word


def _own(lines: list[str]) -> list[str]:
    """What the program itself said, from both ends."""
    own = [line[:LINE_CHARS] for line in dict.fromkeys(lines) if not _QUOTED.match(line)]
    own = [_REPEATED_COMMAND.sub("", line) for line in own if without_paths(line)]
    return list(dict.fromkeys(own[: MOST_LINES // 2] + own[-MOST_LINES // 2 :]))


def _messages(lines: list[str]) -> list[str]:
    if len(lines) <= SHORT_OUTPUT_LINES:
        return lines
    troubled = [
        line
        for line in lines
        if names_trouble(without_paths(line)) or _MARKED.search(line) or reasons.of_error(line)
    ]
    return troubled or [lines[0], lines[-1]]


def _in_a_row(clauses: list[list[str]], size: int) -> list[list[str]]:
    return [words[at : at + size] for words in clauses for at in range(len(words) - size + 1)]


def _subjects(reason: reasons.Reason, line: str) -> list[str]:
    """What a line says is absent: a file, or else the word within, after or before the reason."""
    if reason is reasons.NO_FILE:
        return [word for word in words_of(_FOLDERS.sub("", line)) if "." in word]
    said = re.search(reason.in_error, line)
    if not said or reason not in reasons.OF_SOMETHING_ABSENT:
        return []
    within = words_of(" ".join(filter(None, said.groups())))
    after = words_of(line[said.end() :].partition(". ")[0])[:1]
    return within or after or words_of(line[: said.start()])[-1:]
