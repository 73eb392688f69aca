"""The common reasons for which a command fails and will fail again, in errors and in lessons."""

from __future__ import annotations

import re
from typing import NamedTuple


class Reason(NamedTuple):
    words: str  # as a lesson may give it
    in_error: str  # a pattern; a group in it is what is absent
    in_prose: str = ""  # a pattern for how else a lesson says it

    def is_in_lesson(self, text: str) -> bool:
        patterns = (re.escape(self.words), self.in_error, self.in_prose)
        return any(re.search(pattern, text, re.I) for pattern in patterns if pattern)


_ABSENT = (
    r"(?:not|n['’]t) (?:be )?(?:installed|available|found|exist|there|(?:on|in) (?:the )?\$?path)"
    r"|\b(?:has|have|is|are) no\b|\b(?:missing|lacks?|unavailable|only has)\b"
)
NO_COMMAND = Reason(
    "that command is not there",
    r"command not found|: not found|not recognized as|command (\S+) not found",
    _ABSENT,
)
NO_SUBCOMMAND = Reason(
    "there is no such subcommand",
    r"is not a \S+ command|(?:unknown|unrecogni[sz]ed|no such) (?:sub)?command",
    _ABSENT,
)
UNKNOWN_OPTION = Reason(
    "it does not take that option",
    r"(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected) (?:shorthand )?"
    r"(?:option|flag|argument)|no such option|flag provided but not defined",
    r"(?:not|n['’]t) (?:support|accept|take|know|recogni[sz]e)|unsupported|rejects|" + _ABSENT,
)
NO_TARGET = Reason(
    "it does not find what it is to run",
    r"no module named|missing script|script not found|no rule to make target",
    _ABSENT,
)
NO_UNIT = Reason(
    "there is no such unit",
    r"unit (\S+?)(?:\.service)? (?:not found|could not be found|not loaded)",
    _ABSENT,
)
NO_PACKAGE = Reason(
    "there is no such package",
    r"unable to locate package|no match for argument|no matching distribution"
    r"|no installation candidate",
    _ABSENT,
)
NO_FILE = Reason(
    "there is no such file",
    r"no such file or directory",
    r"no such file|renamed|\bmoved|(?:not|n['’]t|no longer) exists?|not found|is (?:gone|missing)"
    r"|\b(?:has|is) no\b",
)
REASONS = (
    Reason("the system's Python is externally managed", r"externally.managed", r"pep.?668"),
    NO_COMMAND,
    NO_SUBCOMMAND,
    UNKNOWN_OPTION,
    Reason(
        "permission is denied",
        r"permission denied(?! \(publickey)|not permitted|are you root|access denied"
        r"|must be (?:run as )?root|eacces|authentication (?:is )?required|superuser",
        r"\b(?:denied|(?:needs?|requires?) (?:root|sudo)|permissions?)\b",
    ),
    NO_UNIT,
    NO_PACKAGE,
    NO_TARGET,
    NO_FILE,
    Reason("the other machine has no SFTP server", r"subsystem request failed|sftp-server", "sftp"),
    Reason("nothing listens on that port", r"port \d+: connection refused", r"\blistens? on\b"),
    Reason("that form is no longer supported", r"deprecated|no longer supported|has been removed"),
)
# An error of these kinds names what is not there, and is the same as another only if that is.
OF_SOMETHING_ABSENT = (
    NO_COMMAND,
    NO_SUBCOMMAND,
    UNKNOWN_OPTION,
    NO_TARGET,
    NO_UNIT,
    NO_PACKAGE,
    NO_FILE,
)


def without_stock_words(lesson: str) -> str:
    """Many learned lessons end alike, so those words are no sign of any one error."""
    for reason in REASONS:
        lesson = lesson.replace(reason.words, "")
    return lesson


def of_error(error: str) -> Reason | None:
    return next((each for each in REASONS if re.search(each.in_error, error, re.I)), None)
