"""The text that the index keeps of a session's events, and the role of each stretch of it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from fleetmem.core.index import roles
from fleetmem.core.notes.session_note import mark_narration
from fleetmem.core.session import Event

_ROLES = {
    "prompt": roles.PROMPT,
    "task": roles.PROMPT,
    "reply": roles.CONCLUSION,
    "result": roles.CONCLUSION,
    "plan": roles.DECISION,
    "answer": roles.DECISION,
    "commit": roles.COMMIT,
    "edit": roles.EDIT,
    "summary": roles.SUMMARY,
    "abstract": roles.SUMMARY,
    "note": roles.TEXT,
}
# In the callout that opens a note: a title that says nothing, and lists that repeat the rest.
_NOT_PROSE = re.compile(r"\A(?:Summary|This session)$|^ *- .*\n?", re.M)


def of_events(events: list[Event]) -> tuple[str, list[roles.Mark]]:
    # The abstract changes as the session grows. At the end, it changes only the last chunk.
    said = [event for event in events if event["type"] != "abstract"]
    said += [event for event in events if event["type"] == "abstract"]
    texts: list[str] = []
    marks: list[roles.Mark] = []
    size, previous = 0, ""
    for role, text in _stretches(said):
        if role != previous or role != roles.STEP:
            marks.append((size, role))
        texts.append(text)
        size, previous = size + len(text) + 1, role
    return "\n".join(texts), marks


def _stretches(events: list[Event]) -> Iterator[tuple[str, str]]:
    for event, narrates in mark_narration(events):
        role = roles.NARRATION if narrates else _ROLES.get(event["type"], roles.STEP)
        if event.get("retracted") or event.get("refused") or event.get("approved") is False:
            role = roles.DISCARDED
        elif event.get("failed"):
            role = roles.ERROR
        if text := _words_of(event):
            yield role, text


def _words_of(event: Event) -> str:
    text = event.get("text", "")
    if event["type"] == "abstract":
        return _NOT_PROSE.sub("", text).strip()
    if event["type"] == "commit":
        return f"Commit {event.get('hash', '')}\n{text}"
    fields = (event.get("question"), event.get("name"), event.get("path"), text, event.get("error"))
    return "\n".join(filter(None, fields))
