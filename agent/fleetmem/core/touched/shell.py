"""Enough of the shell's grammar to tell the commands of a script from its text."""

from __future__ import annotations

from fleetmem.core.notes.patterns import pattern
from fleetmem.core.touched.output import output_of, unescaped

UNKNOWN = "$?"  # stands in a word for the output of a command
HOME = r"(?:~|\$\{?HOME\}?|/root|/(?:var/)?(?:home|Users)(?:/[^/]+)?)(?=/|$)"

_MAX_NESTING = 40
_MAX_FEEDERS = 64
_BEYOND_WORDS = frozenset("|()<>`'\"\\#")
_TOKEN = r"""(?xs)[ \t\r]*(?:
      (?P<heredoc>\d?<<-?(?!<))
    | (?P<substitution>\$\(|[<>]\(|`)
    | (?P<herestring><<<)
    | (?P<redirection>\d?(?:>>|>\||[<>]&?)|&>>?)
    | (?P<separator>\|[|&]?|[;&()\n])
    | (?P<plain>(?:[^ \t\r\n;&|()<>`$'"\\]|\$(?![('])){1,4096})
    | '(?P<single>[^']*)'?
    | \$'(?P<escaped>(?:[^'\\]|\\.)*)'?
    | (?P<double>")
    | \\(?P<literal>\r\n|.?)
    | \Z
    )"""
# Whole words that mean nothing to the shell. Most commands begin with some, or have no others.
_BARE_WORDS = r"[\w \t./:=@%+,*~-]*(?:[ \t]|(?=[|;\n])|\Z)"
_IN_QUOTES = r'\\([$`"\\\n])|(\$\(|`)|[^\\$`"]+|[\\$]'
_IN_HERE_DOCUMENT = r"\\([$`\\\n])|(\$\(|`)|[^\\$`]+|[\\$]"
_REDIRECTIONS = ("redirection", "heredoc", "herestring")


class Command:
    """Its words have no quotes and no redirections."""

    def __init__(self, words: list[str] | None = None) -> None:
        self.words = words or []
        self.input: str | None = None  # what of it is known; None if it reads the script's own
        self.writes: list[str] = []  # the files that its output is sent to
        self.feeders: list[Command] = []  # those whose output is piped to it


def commands(script: str, with_substitutions: bool = True) -> list[Command]:
    """A command inside `$(...)` comes before the command that uses its output."""
    if _BEYOND_WORDS.isdisjoint(script):  # most commands
        lines = script.replace(";", "\n").replace("&", "\n").split("\n")
        return [Command(words) for line in lines if (words := line.split())]
    reader = _Reader(script, with_substitutions)
    reader.read_until("", 0)
    for command in reader.commands:
        if command.feeders and command.input is None:
            outputs = (output_of(each.words, each.input) or "" for each in command.feeders)
            command.input = "".join(outputs)[: 2 * len(script)]
    return reader.commands


def simple_commands(script: str, with_substitutions: bool = True) -> list[list[str]]:
    """The words of each."""
    return [command.words for command in commands(script, with_substitutions)]


class _Reader:
    def __init__(self, script: str, with_substitutions: bool) -> None:
        self.commands: list[Command] = []
        self._script = script
        self._with_substitutions = with_substitutions
        self._at = 0
        # Of the here-documents that follow this line: the reader, the delimiter, and if it is bare.
        self._documents: list[tuple[Command, str, bool]] = []

    def read_until(self, closer: str, nesting: int) -> None:
        if nesting > _MAX_NESTING:
            self._at = len(self._script)
        command = Command()
        last = len(self.commands)  # where the last command or group starts
        braces: list[int] = []  # where each open group starts
        while True:
            separator, words = self._read_command(command, closer, nesting), command.words
            if command.writes and not words:  # `> file` empties it
                words.append(":")
            if words:
                braces += [len(self.commands)] * (words[0] == "{")
                last = braces.pop() if braces and words == ["}"] else len(self.commands)
                self.commands.append(command)
                command = Command()
            if separator == closer or not separator:
                return
            if separator in ("|", "|&"):
                command.feeders = self.commands[max(last, len(self.commands) - _MAX_FEEDERS) :]
            elif separator == "\n":
                self._read_here_documents(nesting)
            elif separator == "(":
                last = len(self.commands)
                self.read_until(")", nesting + 1)
                if words and words[-1].endswith("="):  # an array
                    del self.commands[last:]

    def _read_command(self, command: Command, closer: str, nesting: int) -> str:
        """Returns what ended it: a separator, the closer, or nothing at the script's end."""
        if bare := pattern(_BARE_WORDS).match(self._script, self._at):
            command.words += bare[0].split()
            self._at = bare.end()
        next_token = pattern(_TOKEN).match
        word: str | None = None
        role = None  # set when the next word belongs to a redirection
        is_bare = True  # no part of the word is quoted
        while True:
            token = next_token(self._script, self._at)
            assert token
            kind, self._at = token.lastgroup, token.end()
            text = token[kind] if kind else ""
            has_ended = kind in (None, "separator") or (kind == "substitution" and text == closer)
            if word is not None and (has_ended or kind in _REDIRECTIONS or token[0][0] in " \t\r"):
                self._add_word(command, word, role, is_bare)
                word, role, is_bare = None, None, True
            if has_ended:
                return text
            if kind in _REDIRECTIONS:
                role = text.lstrip("0123456789&") if kind == "redirection" else kind
            elif kind == "plain" and word is None and text[0] == "#":
                self._at = token.start(kind)
                self._take_line()
            elif kind != "literal" or not text.endswith("\n"):
                word = (word or "") + self._word_part(kind, text, nesting)
                is_bare &= kind == "plain"

    def _add_word(self, command: Command, word: str, role: str | None, is_bare: bool) -> None:
        if role == "heredoc":
            self._documents.append((command, word, is_bare))
        elif role == "herestring":
            command.input = word
        elif role in (">", ">>", ">|"):
            command.writes.append(word)
        elif role == "<" and word != "/dev/null":
            command.input = UNKNOWN
        elif role is None:
            command.words.append(word)

    def _word_part(self, kind: str | None, text: str, nesting: int) -> str:
        if kind == "substitution":
            return self._substitute(text, nesting)
        if kind != "double":
            return unescaped(text) if kind == "escaped" else text
        quoted = self._expanded(_IN_QUOTES, nesting)
        self._at = min(self._at + 1, len(self._script))
        return quoted

    def _expanded(self, part_pattern: str, nesting: int) -> str:
        parts, next_part = [], pattern(part_pattern).match
        while part := next_part(self._script, self._at):
            self._at = part.end()
            if part[1] != "\n":
                parts.append(self._substitute(part[2], nesting) if part[2] else part[1] or part[0])
        return "".join(parts)

    def _substitute(self, opener: str, nesting: int) -> str:
        if opener == "$(" and self._script.startswith("(", self._at):  # arithmetic
            end = self._script.find("))", self._at)
            self._at = len(self._script) if end < 0 else end + 2
            return UNKNOWN
        before = len(self.commands)
        self.read_until("`" if opener == "`" else ")", nesting + 1)
        if not self._with_substitutions:
            del self.commands[before:]
        if opener[0] in "<>" or len(self.commands) != before + 1:
            return UNKNOWN
        output = output_of(self.commands[-1].words, self.commands[-1].input)
        return UNKNOWN if output is None else output.rstrip("\n")

    def _read_here_documents(self, nesting: int) -> None:
        for command, delimiter, is_bare in self._documents:
            lines = []
            while self._at < len(self._script):
                line = self._take_line()
                self._at = min(self._at + 1, len(self._script))
                if line.strip() == delimiter:
                    break
                lines.append(line + "\n")
            command.input = "".join(lines)
            if is_bare:  # the shell runs its substitutions, wherever the text goes
                body = _Reader(command.input, self._with_substitutions)
                command.input = body._expanded(_IN_HERE_DOCUMENT, nesting + 1)
                self.commands += body.commands
        self._documents.clear()

    def _take_line(self) -> str:
        start, end = self._at, self._script.find("\n", self._at)
        self._at = len(self._script) if end < 0 else end
        return self._script[start : self._at]
