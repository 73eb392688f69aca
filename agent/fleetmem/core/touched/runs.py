"""Everything that a command line runs, and where: behind wrappers, shells and ssh."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from fleetmem.core.notes.patterns import pattern
from fleetmem.core.touched import programs, shell

_MAX_DEPTH = 16  # of commands within commands
_MAX_WORK = 2_000_000  # characters read, since loops within loops multiply
_MAX_VALUES = 64
_VARIABLE = r"\$(\w+|\{\w+\})"
_BEFORE_ASSIGNMENTS = ("do", "then", "else", "{", "export", "local", "readonly")

Variables = dict[str, list[str]]


class Run:
    """`sudo ssh nas ls` is three: of sudo, of ssh, and of ls."""

    def __init__(
        self, words: list[str], reaches: Sequence[str], place: _Place, writes: Sequence[str]
    ) -> None:
        self.words = words  # from the program on
        self.reaches = reaches  # the hosts that it connects to itself, as typed
        self.logins = place.logins  # those that ssh went through to get there; none for this one
        self.via = place.via  # the programs that handed it on, outermost first
        self.writes = writes  # the files that its output is sent to


class _Place:
    def __init__(self, logins: tuple[str, ...], via: tuple[str, ...], given: str | None) -> None:
        self.logins, self.via, self.input = logins, via, given


def runs(command: str) -> Iterator[Run]:
    return _Walk().script(command, _Place((), (), None), {})


class _Walk:
    def __init__(self) -> None:
        self._work_left = _MAX_WORK

    def script(self, script: str, place: _Place, inherited: Variables) -> Iterator[Run]:
        variables = dict(inherited)
        self._work_left -= len(script)
        for command in shell.commands(script):
            if "$" in script:
                _learn(command.words, variables)
            own = place if command.input is None else _Place(place.logins, place.via, command.input)
            for words in _spellings(command.words, variables):
                yield from self._command(words, own, variables, command.writes)
                if self._work_left < 0 and place.via:
                    return

    def _command(
        self, words: list[str], place: _Place, variables: Variables, writes: Sequence[str] = ()
    ) -> Iterator[Run]:
        words = programs.from_program(programs.with_docker_host(words))
        if not words:
            return
        handed = programs.handed_on(words)
        yield Run(words, handed.hosts, place, writes)
        self._work_left -= len(words)
        if not (handed.commands or handed.script or handed.runs_input):
            return
        if len(place.via) >= _MAX_DEPTH or self._work_left < 0:
            return
        logins = (*place.logins, *handed.hosts) if handed.logs_in else place.logins
        inner = _Place(logins, (*place.via, programs.name_of(words)), place.input)
        for each in handed.commands:
            yield from self._command(each, inner, variables)
        if handed.script:
            yield from self.script(handed.script, inner, variables)
        elif handed.runs_input and place.input:
            yield from self.script(place.input, _Place(logins, inner.via, None), variables)


def _learn(words: list[str], variables: Variables) -> None:
    """Follow `HOST=nas` and `for host in nas pi`, which is how agents address several machines."""
    while words and words[0] in _BEFORE_ASSIGNMENTS:
        words = words[1:]
    if words[:1] == ["for"] and words[2:3] == ["in"]:
        variables[words[1]] = words[3 : 3 + _MAX_VALUES]
    elif words and all(map(programs.is_assignment, words)):
        for word in words:
            name, _, value = word.partition("=")
            spellings = _spellings([value], variables)
            variables[name] = [" ".join(spelling)[:1000] for spelling in spellings]


def _spellings(words: list[str], variables: Variables) -> list[list[str]]:
    """The command once for each value of the variables in it. Unknown ones stay as they are."""
    if not variables:
        return [words]
    names = {name.strip("{}") for word in words for name in pattern(_VARIABLE).findall(word)}
    choices: list[dict[str, str]] = [{}]
    for name in sorted(names & variables.keys())[:_MAX_VALUES]:
        choices = [{**chosen, name: value} for chosen in choices for value in variables[name]]
        del choices[_MAX_VALUES:]
    return [[part for word in words for part in _expand(word, chosen)] for chosen in choices]


def _expand(word: str, values: dict[str, str]) -> list[str]:
    variable = pattern(_VARIABLE)
    expanded = variable.sub(lambda found: values.get(found[1].strip("{}"), found[0]), word)
    return expanded.split() if variable.fullmatch(word) else [expanded]
