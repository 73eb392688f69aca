"""Reads the body of a session note back into events, for the search index."""

from __future__ import annotations

import re
from collections.abc import Iterator

from fleetmem.core.notes import fences
from fleetmem.core.notes.escape import unescape
from fleetmem.core.notes.guard import HEADINGS, release
from fleetmem.core.notes.patterns import pattern
from fleetmem.core.notes.session_note import (
    ABRIDGED,
    INHERITED,
    NARRATION,
    REWOUND,
    STEP_LABELS,
    UNKNOWN,
)
from fleetmem.core.session import Event

_HEADING_TYPES = {heading: kind for kind, heading in HEADINGS.items()}
_LABEL_TYPES = {label: kind for kind, label in STEP_LABELS.items()}
# Escaping sees to it that no line of a transcript starts like one of these.
_LANDMARK = (
    r"\n(?:(" + "|".join(HEADINGS.values()) + r")\b(.*)"
    r"|> (\[![A-Za-z].*)((?:\n>.*)*)|<!-- fleetmem:[^>\n]*>)"
)
_HEADING_DETAILS = (
    r"(?: · (?:(?P<day>\d{4}-\d\d-\d\d) (?P<time>\d\d:\d\d) UTC|(?P<type>[\w-]+)))?"
    r"(?: \(continued\))?(?P<abridged> \(abridged\))?(?P<rest>.*)"
)
_CALLOUT_TITLE = (
    r"\[!example\][-+]? [\w-]+: \d+ (?:command|edit|tool call)s?(?:, \d+ (?:edit|tool call)s?)*"
    rf"|\[!example\][-+]? [\w-]+: {NARRATION}"
    r"|\[!quote\][-+]? (?P<label>User command|Slash command)"
    r"|\[!failure\][-+]? (?P<failed>[A-Z][a-z ]+) failed(?: · exit code (?P<code>-?\d{1,20}))?"
    rf"|\[!info\] \d+ events? {INHERITED}"
)
_PROSE_TITLE = (
    r"\[!todo\][-+]? Plan(?: · (?P<verdict>approved|not approved))?"
    r"|\[!question\][-+]? (?P<answer>Answer)(?: to: (?P<question>.*))?"
    r"|\[!success\][-+]? (?P<commit>Commit)(?: `(?P<hash>\w+)`)?"
)
_REFUSED_TITLE = r"\[!warning\][-+]? [A-Z][a-z ]+ not run"
_NESTED_QUOTE = r"(\n>.*(?:\n>.*)*)"
_SPAN = r"(?P<{0}_ticks>`+)(?!`)(?P<{0}>.*?[^`])(?P={0}_ticks)(?!`)"
_STEP = (
    rf"- (?:Edited (?:a file|{_SPAN.format('edited')})"
    rf"|(?P<tool>Used) (?:a tool|{_SPAN.format('name')})(?: on {_SPAN.format('path')})?)"
    rf"(?: with {_SPAN.format('text')})?"
)
_FENCE_OR_HEADING = r"\n(?:(`{3,})[^`\n]*(?=\n)(?s:.*?)(?:\n\1(?!`)|\Z)|#{1,3} )"
_TITLE_AND_LINKS = r"\A\s*# .*(?:\n+(?!>).*\[\[.*)*"


def read_events(body: str) -> Iterator[Event]:
    """Each event has `type`, `text` and `at`, and the rest where the note shows it.

    The title and the link lines under it are left out, and the callout below them is an "abstract".
    Other text comes as type "note", except what a user typed straight into a prompt or reply,
    which cannot be told from it.
    """
    body = body.removeprefix("\ufeff")
    if "\r" in body:
        body = body.replace("\r\n", "\n")
    first, *pieces = pattern(_LANDMARK).split("\n" + body)
    at: str | None = None
    in_preamble = True
    yield from _notes(_without_title(first), at)
    for heading, details, title, quoted, text in zip(*[iter(pieces)] * 5):
        if heading:
            event, remark = _section(heading, details, at)
            at, in_preamble = event["at"], False
            own, text = _until_users_heading(text)
            event["text"] = unescape(own.strip("\n"))
            yield event
            text = remark + text
        elif title:
            events = _callout(title, _unquoted(quoted)[1:], at)
            if in_preamble and title.startswith("[!abstract]"):
                events = [{**event, "type": "abstract"} for event in events]
            yield from events
        elif in_preamble:
            text = _without_title(text)
        if text:
            yield from _notes(text, at)


def _without_title(text: str) -> str:
    return pattern(_TITLE_AND_LINKS).sub("", text, 1)


def _notes(text: str, at: str | None) -> list[Event]:
    text = text.strip()
    return [{"type": "note", "text": unescape(text), "at": at}] if text else []


def _section(heading: str, details: str, at: str | None) -> tuple[Event, str]:
    """The event that a heading starts, and what the user added to the heading."""
    kind = _HEADING_TYPES[heading]
    event: Event = {"type": kind, "at": None if kind in ("prompt", "task") else at}
    found = pattern(_HEADING_DETAILS).match(details) if details else None
    if not found:
        return event, ""
    if found["day"]:
        event["at"] = f"{found['day']}T{found['time']}:00Z"
    if found["abridged"]:
        event["abridged"] = True
    if kind == "other" and found["type"]:
        event["type"] = found["type"]
    elif found["type"]:
        return event, details
    return event, found["rest"]


def _until_users_heading(text: str) -> tuple[str, str]:
    """A transcript's headings are all at level 4 or deeper, so a higher one is the user's."""
    if "#" in text:
        for found in pattern(_FENCE_OR_HEADING).finditer(text):
            if not found[1]:
                return text[: found.start()], text[found.start() :]
    return text, ""


def _unquoted(lines: str) -> str:
    """For lines that each follow a newline."""
    return lines.replace("\n> ", "\n>").replace("\n>", "\n")


def _callout(title: str, content: str, at: str | None) -> list[Event]:
    if title.startswith("[!missing]") and REWOUND in title:
        return [{**event, "retracted": True} for event in read_events(content)]
    if ours := pattern(_CALLOUT_TITLE).match(title):
        return _steps(ours, content, at)
    if ours := pattern(_PROSE_TITLE).match(title):
        return [_prose(ours, content, at), *_notes(title[ours.end() :], at)]
    notes = _notes(f"{title.partition(']')[2].lstrip('+-')}\n{content}", at)
    if pattern(_REFUSED_TITLE).match(title):
        notes[0]["refused"] = True
    return notes


def _prose(title: re.Match[str], content: str, at: str | None) -> Event:
    kind = "answer" if title["answer"] else "commit" if title["commit"] else "plan"
    event: Event = {"type": kind, "text": unescape(content), "at": at}
    if title["verdict"]:
        event["approved"] = title["verdict"] == "approved"
    if title["question"]:
        event["question"] = unescape(title["question"])
    if title["hash"]:
        event["hash"] = title["hash"]
    return event


def _steps(ours: re.Match[str], content: str, at: str | None) -> list[Event]:
    kind = _LABEL_TYPES.get(ours["label"] or ours["failed"], "command")
    events: list[Event] = []
    remarks = [ours.string[ours.end() :]]
    error = ""
    for stretch in fences.stretches(content):
        if not stretch.opener:
            remarks += _read_lines(stretch.text, events, at)
        elif ours["failed"] and stretch.language == "text":
            error += release(stretch.text)
        else:
            events.append({"type": kind, "text": release(stretch.text), "at": at})
            if kind == "command":
                events[-1]["failed"] = False  # unless the title or the next line says otherwise
    if ours["failed"]:
        events = events or [{"type": "tool", "text": "", "at": at}]
        exit_code = int(ours["code"]) if ours["code"] else None
        events[0].update({"failed": True, "exit_code": exit_code, "error": error})
    return events + _notes("\n".join(filter(None, remarks)), at)


def _read_lines(text: str, events: list[Event], at: str | None) -> Iterator[str]:
    """As `_read_line`. A quote among the lines is narration."""
    for number, piece in enumerate(pattern(_NESTED_QUOTE).split("\n" + text)):
        if number % 2:
            events.append({"type": "reply", "text": unescape(_unquoted(piece)[1:]), "at": at})
        else:
            for line in filter(None, piece.split("\n")):
                yield _read_line(line, events, at)


def _read_line(line: str, events: list[Event], at: str | None) -> str:
    """Adds what a callout's line says to `events`, and returns what of it is the user's."""
    if line == ABRIDGED and events:
        events[-1]["abridged"] = True
        return ""
    if line == UNKNOWN and events:
        events[-1].pop("failed", None)
        return ""
    step = pattern(_STEP).match(line)
    if not step:
        return line
    event: Event = {
        "type": "tool" if step["tool"] else "edit",
        "text": _code(step["text"]),
        "at": at,
    }
    if step["name"]:
        event["name"] = _code(step["name"])
    if step["edited"] or step["path"]:
        event["path"] = _code(step["edited"] or step["path"])
    events.append(event)
    return line[step.end() :]


def _code(span: str | None) -> str:
    if span and span[0] == span[-1] == " " and span.strip(" "):
        span = span[1:-1]
    return release(span or "")
