"""The normalized session: the one form that every agent's store is read into."""

from __future__ import annotations

from typing import TypedDict

KINDS = ("main", "fork", "subagent")
PREVIEW_CHARS = 130


class Event(TypedDict, total=False):
    """One thing that happened. `key` is always there, the rest as the type needs.

    Types: `prompt` (only what a person typed), `reply`, `command` (run by the agent), `edit`,
    `tool` (any other call), `task` (a subagent's brief), `result` (its answer, where that is not
    a reply), `summary` (of a compaction), `slash_command`, `user_command` (run by the person).
    """

    key: str  # unique in its session, stable across reads, never made from conversation text
    order: int  # position in the conversation; gaps are fine
    type: str
    at: str | None
    text: str  # for `tool`, one short line about its arguments
    path: str
    name: str  # of the tool
    failed: bool
    exit_code: int | None
    error: str  # the output of a failure; that of a success is never kept
    inherited: bool  # copied from the parent session
    abridged: bool  # shortened, by the agent or by us


class Header(TypedDict, total=False):
    """What is known about a session as a whole. Times are in the form of `core.times`."""

    agent: str
    id: str
    kind: str | None
    parent_id: str | None
    title: str | None
    preview: str | None
    cwd: str | None
    project: str | None
    branch: str | None
    model: str | None
    started_at: str | None
    updated_at: str | None
    steps: int | None


def merge_event(known: Event, update: Event) -> Event:
    """Lay a later reading of an event over an earlier one, losing nothing that was known."""
    merged = known.copy()
    for name, value in update.items():
        if value is not None:
            merged[name] = value  # type: ignore[literal-required]
    if "order" in known:
        merged["order"] = known["order"]
    if "text" in update and not update.get("abridged"):
        merged.pop("abridged", None)
    elif update.get("abridged") and "text" in known and not known.get("abridged"):
        merged["text"] = known["text"]
        del merged["abridged"]
    return merged


def merge_header(known: Header, update: Header) -> Header:
    """Lay a later reading of a session over an earlier one. It never shrinks or moves."""
    merged = known.copy()
    merged.update({name: value for name, value in update.items() if value is not None})  # type: ignore[typeddict-item]
    for fixed in ("project", "cwd"):
        if known.get(fixed):
            merged[fixed] = known[fixed]
    if known.get("kind") and update.get("kind") == "main":
        merged["kind"] = known["kind"]
    starts = [at for at in (known.get("started_at"), update.get("started_at")) if at]
    ends = [at for at in (known.get("updated_at"), update.get("updated_at")) if at]
    merged["started_at"] = min(starts, default=None)
    merged["updated_at"] = max(ends, default=None)
    merged["steps"] = max(known.get("steps") or 0, update.get("steps") or 0)
    return merged


def shorten(text: str, limit: int = PREVIEW_CHARS) -> str:
    """One line of at most `limit` characters. Redact first: half a secret is not recognised."""
    line = " ".join(text[: limit * 20].split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"
