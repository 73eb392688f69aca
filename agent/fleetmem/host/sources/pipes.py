"""Failures that a pipe hides: in `make test | tail`, the exit status is that of tail."""

from __future__ import annotations

import re

from fleetmem.core import routines

_TRIMMED = re.compile(r"\| *(?:tail|head|tee|grep|sed|cat)\b")
_SHOWS_TEXT = re.compile(
    r"\b(?:cat|[ef]?grep|rg|sed|awk|head|tail|less|logs?|journalctl|dmesg|diff|show|view|capture)\b"
)
# A tool's own verdict. Tests that pass may print lines with "error" too.
_VERDICT = re.compile(
    r"^(?:[ =]{0,80}(?:Tests?(?: Suites| Files)?:? +)?(?:\d+ \w+, )*[1-9]\d* "
    r"(?:fail(?:ed|ing)?|errors?|issues:)(?:$|[ ,.])|(?:\[\S+\] )? ?(?:--- )?FAIL(?:ED)?\b"
    r"|g?make\S*: \*\*\* |exit status [1-9]|\W{0,3}ELIFECYCLE\b|npm (?:ERR!|error) |BUILD FAIL"
    r"|error: (?:script .* exited|could not compile|test failed)|Found [1-9]\d* errors?\b"
    r"|.{0,200}\b(?:error TS\d+:|ERROR task failed|problems? \([1-9]\d* error)|\S+\.go:\d+:\d+: )",
    re.M,
)
_MISUSE = re.compile(
    r"(?i)^(?:\S+: (?:line )?(?:\d+: )?){0,3}(?:command not found"
    r"|(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected) (?:shorthand )?"
    r"(?:option|flag|argument|command))",
    re.M,
)
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_COMMAND_CHARS, _HEAD_CHARS, _TAIL_CHARS = 4000, 300, 4000

ROUTINE, OTHER = "routine", "other"


def kind_of(command: str) -> str | None:
    """What is piped, if its output could show that it failed."""
    trimmed = _TRIMMED.search(command, 0, _COMMAND_CHARS) if "|" in command else None
    if not trimmed or "pipefail" in command:
        return None
    piped = command[: trimmed.start()]
    if next(routines.in_command(piped), None):
        return ROUTINE
    return None if _SHOWS_TEXT.search(piped) else OTHER


def has_failed(kind: str, output: str) -> bool:
    if _MISUSE.search(_COLOUR.sub("", output[:_HEAD_CHARS])):
        return True
    return kind == ROUTINE and bool(_VERDICT.search(_COLOUR.sub("", output[-_TAIL_CHARS:])))
