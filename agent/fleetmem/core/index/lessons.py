"""Decides which lessons a failed command calls for: those about its program and its error."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from fleetmem.core.index import reasons, relevance
from fleetmem.core.index.failure import Failure, Line, programs_run, without_paths, words_of
from fleetmem.core.index.note_index import NoteIndex
from fleetmem.core.index.relevance import Reach, Relevant
from fleetmem.core.index.terms import term, terms_of, word_groups
from fleetmem.core.index.word_weights import EVERYDAY_WEIGHT, weight
from fleetmem.core.memory.item import Item

# How much of the error a lesson must share: the less, the more it has of the command.
WITH_SAME_MISTAKE = 0.5
WITH_SAME_PROGRAM = 1.0
ALONE = 2.0
ADVICE_SHARE = 0.5  # what a lesson says to do tells less of the error than the reason it gives
MOST_OF_A_LINE = 0.5
LEAST_QUOTED_CHARS = 15

_LESSONS = "kind = 'lesson' OR category = 'error_solution'"
_QUOTATION = re.compile(r'["“]([^"“”]+ [^"“”]+?)[.,]?["”]')
_CODE = re.compile(r"`([^`]+)`")
# Such as EACCES, SIGKILL, TS2304 or KeyError. Any other name may be in an error by the way.
_ERROR_NAME = re.compile(r"\b(?:(?:E|SIG)[A-Z_]{4,}|[A-Z]+\d{3,}|\w+(?:Error|Exception))\b")
_BEFORE_REASON = re.compile(r"[;:,.](?= (?:or|as|since)\b)|[;:] | (?:because|otherwise)\b")
_ADVISED = re.compile(r"^(?:always )?(?:use|run|prefer) `[^`]+`", re.I)
_WARNED_OF = re.compile(
    r"\b(?:instead of|rather than|in place of|not|never|avoid|don['’]t)"
    r"(?: (?:use|using|run|running|call|plain|bare|a|the))* `([^`]+)`",
    re.I,
)

_Evidence = tuple[float, list[str]]  # how much of the error a lesson shares, and in which words


class _Lesson:
    def __init__(self, item: Item) -> None:
        self.text = item.text
        warned_of = _WARNED_OF.search(item.text)
        self.mistake = warned_of[1] if warned_of else ""
        # The first other command is taken for what to type in its place.
        others = _CODE.findall(_WARNED_OF.sub("", item.text, 1))
        self.advised = set(words_of(others[0])) if warned_of and others else set()
        # Each may tell of an error. The command that a lesson begins by advising does not.
        self.statements = [_ADVISED.sub("", item.text), *item.cues.split(";")]
        own = reasons.without_stock_words(item.text)
        self.words = words_of(f"{own} {item.cues}")
        self._run_on = f" {' '.join(self.words)} "
        begins_with_error = self.words[:1] in (["when"], ["if"])
        reason = own if begins_with_error else _BEFORE_REASON.split(own, 1)[-1]
        error_names = " ".join(_ERROR_NAME.findall(f"{item.text} {item.cues}"))
        self.error_names = set(error_names.lower().split())
        # What each term counts for.
        self.shares = {
            term(word): share
            for text, share in (
                (own, ADVICE_SHARE),
                (item.cues, relevance.CUED_SHARE),
                (reason, 1.0),
                (error_names, 1.0),
            )
            for word, *_ in word_groups(without_paths(text))
        }

    def holds(self, phrases: list[str]) -> list[str]:
        """The first of them that it holds word for word, if any."""
        return [phrase for phrase in phrases if f" {phrase} " in self._run_on][:1]

    def runs_otherwise(self, failure: Failure) -> bool:
        """Whether it gives the program only other tasks, as `git fetch` is to `git diff`."""
        commands = (words_of(code) for code in _CODE.findall(self.text))
        tasks = {words[1] for words in commands if words[1:] and words[0] in failure.programs}
        return bool(tasks) and tasks.isdisjoint(failure.typed)

    def names(self, program: str) -> bool:
        """One that is also an everyday word, such as make or find, must be set as code."""
        if weight(program) > EVERYDAY_WEIGHT:
            return program in self.words
        return program in words_of(" ".join(_CODE.findall(self.text)))


def lessons_for(
    index: NoteIndex, command: str, error: str, reach: Reach, exclude_ids: Collection[str] = ()
) -> list[Relevant]:
    """Best first. Solutions to errors count as lessons."""
    failure = Failure(command, error, reach.project)
    with index.snapshot() as db:
        count = relevance.CANDIDATES + len(exclude_ids)
        found = relevance.candidates(db, _wanted(failure), reach, count, _LESSONS)
    earlier = {item.text for item, _ in found if item.id in exclude_ids}
    matches = {
        item.text: match
        for item, _ in found
        if item.text not in earlier and (match := _match(item, failure))
    }
    return sorted(matches.values(), key=lambda match: -match.score)


def _wanted(failure: Failure) -> dict[str, float]:
    """The weight of each term that a lesson about this failure may hold."""
    names = " ".join(sorted(failure.programs.union(*failure.reasons.values())))
    said = " ".join(reason.words for reason in failure.reasons)
    weights = dict.fromkeys(terms_of(names), WITH_SAME_PROGRAM)
    for line in failure.lines:
        weights = {term(word): each for word, each in line.weights.items()} | weights
    weights |= {key: EVERYDAY_WEIGHT for key in terms_of(said) if key not in weights}
    return dict(sorted(weights.items(), key=lambda pair: -pair[1])[: relevance.MAX_TERMS])


def _match(item: Item, failure: Failure) -> Relevant | None:
    lesson = _Lesson(item)
    named = sorted(filter(lesson.names, failure.programs))
    is_same_mistake = _repeats_the_mistake(lesson, failure)
    needed = WITH_SAME_MISTAKE if is_same_mistake else WITH_SAME_PROGRAM if named else ALONE
    is_other_task = not is_same_mistake and lesson.runs_otherwise(failure)
    evidence = [_same_words(lesson, line, is_other_task) for line in failure.lines]
    evidence += _same_reasons(lesson, failure, is_same_mistake)
    evidence += _quotations(lesson, failure)
    amount, shared = max(evidence, default=(0.0, []))
    if amount < needed:
        return None
    return Relevant(item, round(amount / needed, 3), list(dict.fromkeys([*named, *shared])))


def _repeats_the_mistake(lesson: _Lesson, failure: Failure) -> bool:
    """Whether a lesson warns of a command, and the failed one strays from its advice alike."""
    if failure.programs.isdisjoint(programs_run(lesson.mistake)):
        return False
    mistaken = set(words_of(without_paths(lesson.mistake)))
    if dropped := mistaken - lesson.advised:
        return 2 * len(dropped & failure.typed) >= len(dropped)
    return not lesson.advised - mistaken <= failure.typed


def _same_reasons(lesson: _Lesson, failure: Failure, is_same_mistake: bool) -> Iterator[_Evidence]:
    for reason, subjects in failure.reasons.items():
        absent = subjects if is_same_mistake else subjects - lesson.advised
        # A module that the command imports is absent for the same cause, whichever it is.
        is_indirect = reason is not reasons.NO_COMMAND and subjects.isdisjoint(failure.typed)
        for statement in filter(reason.is_in_lesson, lesson.statements):
            if same := sorted(each for each in absent if _mentions(statement, each)):
                # A missing program or file is the same trouble, whatever asked for it.
                is_enough = reason in (reasons.NO_COMMAND, reasons.NO_FILE)
                yield (ALONE if is_enough else WITH_SAME_PROGRAM), same
            elif reason not in reasons.OF_SOMETHING_ABSENT or (is_same_mistake and is_indirect):
                yield WITH_SAME_PROGRAM, [reason.words]


def _quotations(lesson: _Lesson, failure: Failure) -> Iterator[_Evidence]:
    """An error in quotation marks, unless it is one that many causes share."""
    for quotation in _QUOTATION.findall(lesson.text.lower()):
        is_telling = len(quotation) >= LEAST_QUOTED_CHARS and not reasons.of_error(quotation)
        if is_telling and quotation in failure.said:
            yield ALONE, [quotation]


def _mentions(statement: str, subject: str) -> bool:
    """An error may give -P as "P", and -name as "-n"."""
    name, words = subject.lstrip("-"), words_of(statement.replace(".service", ""))
    if len(name) == 1:
        return any(re.match(rf"-(?!-)\w*{name}", word) for word in words)
    return name in (word.lstrip("-") for word in words)


def _same_words(lesson: _Lesson, line: Line, is_other_task: bool) -> _Evidence:
    shared = {
        word: each * lesson.shares[term(word)]
        for word, each in line.weights.items()
        if term(word) in lesson.shares and (word != line.speaker or word in lesson.error_names)
    }
    amount = sum(shared.values())
    if quoted := lesson.holds(line.quotes):
        return (ALONE if line.is_message else WITH_SAME_MISTAKE) + amount, quoted
    if not line.is_message:
        return 0.0, []
    if lesson.holds(line.phrases):
        amount += WITH_SAME_MISTAKE
    is_one_name = [each for each in shared.values() if each > EVERYDAY_WEIGHT] == [1.0]
    if is_one_name and is_other_task:
        return 0.0, []
    # A terse error has little to share.
    is_most = amount >= MOST_OF_A_LINE * sum(line.weights.values())
    if is_most and is_one_name and not lesson.error_names.isdisjoint(shared):
        amount += WITH_SAME_PROGRAM
    elif is_most and len(shared) > 1:
        amount = max(amount, WITH_SAME_PROGRAM)
    return amount, list(shared)
