"""What the index answers with."""

from __future__ import annotations

from typing import NamedTuple


class Hit(NamedTuple):
    path: str  # of the part that matched best
    title: str
    snippet: str
    score: float  # higher is better; comparable within one search only
    session_id: str | None
    host: str | None
    agent: str | None
    project: str | None  # its id
    date: str | None  # YYYY-MM-DD; for a session, the day it began


class Session(NamedTuple):
    path: str  # of the first part
    title: str
    agent: str | None
    hosts: list[str]
    session_id: str | None
    kind: str | None
    project: str | None
    started_at: str | None  # in the form of `core.times`
    updated_at: str | None
    last_prompt: str | None
    last_reply: str | None
