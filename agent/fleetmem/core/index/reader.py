"""Reads a note into what the index keeps of it. Pure: no database and no files."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from fleetmem.core import vault_paths
from fleetmem.core.index import fixes, listings, roles, session_text
from fleetmem.core.index.text import composed, storable
from fleetmem.core.memory import items, native
from fleetmem.core.memory.item import Item
from fleetmem.core.notes import escape, logbook_note, properties, session_reader
from fleetmem.core.session import Event, shorten

CHUNK_CHARS = 8000
ENDING_CHARS = 300
_UNSEARCHED = ("meta/review/", "meta/dream-journal", "meta/eval-scorecard")
_TYPES = ("session", "project", native.TYPE)
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
_MARKER = re.compile(r"<!-- fleetmem:[\w ]* -->")
_NATIVE_PREFACE = re.compile(rf"{re.escape(native.PREFACE)}.*\n>.*")
_TIME = re.compile(r"(\d{4}-(?:0[1-9]|1[0-2])-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?)?", re.ASCII)
_TITLE = re.compile(r"\s*# +(.*)")
_PROJECT_NAME = re.compile(r"repo_(.+)__[0-9a-f]{16}")
_ITEM_SOURCE = re.compile(r" \(\[\[[^\[\]\n]*\]\]\)(?= \^|\r?$)", re.M)


class Description(NamedTuple):
    """A row of the `notes` table."""

    path: str
    type: str  # one of _TYPES, or "note"
    family: str  # what all parts of a session share
    part: int
    title: str
    agent: str | None
    hosts: str
    touched: str
    session_id: str | None
    session_kind: str | None
    project_id: str | None
    project_name: str | None
    started_at: str | None
    updated_at: str | None


class Work(NamedTuple):
    """A row of the `work` table: what one part of a session did."""

    outcome: str | None
    resume: str | None
    cwd: str | None
    commits: str
    edited: str


class Chunk(NamedTuple):
    number: int
    marks: str  # see `roles`
    head: str  # title, names and date; in the first chunk only
    text: str


class Note(NamedTuple):
    description: Description
    chunks: list[Chunk]
    items: list[Item]
    fixes: list[tuple[str, str, str]]
    ending: tuple[str | None, str | None] = (None, None)  # the last prompt and reply
    work: Work | None = None
    logbook: Sequence[logbook_note.Entry] = ()


def read(path: str, text: str) -> Note:
    if not _is_recalled(path):
        return Note(_describe(path, "note", {}, ""), [], [], [])
    values = {name.lower(): value for name, value in properties.read(text).items()}
    body = composed(properties.split(text)[1]).lstrip("\ufeff")
    kind = _text(values, "fleetmem_type")
    description = _describe(path, kind if kind in _TYPES else "note", values, body)
    head = _head(description, values)
    if kind == "session":
        return _read_session(description, head, body, values)
    if kind in ("table", "host", "project"):
        remarks = _plain(listings.remarks(body))
        machine = _text(values, logbook_note.MACHINE)
        entries = list(logbook_note.read(machine, properties.split(text)[1])) if machine else []
        return Note(
            description, _chunks(head, remarks, []) if remarks else [], [], [], logbook=entries
        )
    # A memory.md without a project id gets its owner from the index.md beside it, if there is one.
    found = items.parse(path, text, project_id="unknown")
    if kind == native.TYPE:
        body = _NATIVE_PREFACE.sub("", _MARKER.sub("", body), count=1)
    if found:
        body = _ITEM_SOURCE.sub("", body)
    return Note(description, _chunks(head, _plain(body), []), found, [])


def _is_recalled(path: str) -> bool:
    lowered = path.lower()
    return (
        lowered.endswith(".md")
        and not lowered.startswith(_UNSEARCHED)
        and "/." not in f"/{path}"
        and not vault_paths.is_conflict_copy(path)
    )


def _read_session(
    description: Description, head: str, body: str, values: Mapping[str, object]
) -> Note:
    events = list(session_reader.read_events(body))
    chunks = _chunks(head, *session_text.of_events(events))
    ending = (_last(events, "prompt") or _last(events, "task"), _last(events, "reply"))
    return Note(description, chunks, [], fixes.find(events), ending, _work(events, values))


def _work(events: list[Event], values: Mapping[str, object]) -> Work:
    done = [e for e in events if e["type"] in ("edit", "commit") and not e.get("failed")]
    return Work(
        _text(values, "session_outcome"),
        _verbatim(values, "session_resume"),
        _verbatim(values, "cwd"),
        commits=_column(event["hash"].lower() for event in done if "hash" in event),
        edited=_column(event["path"] for event in done if "path" in event),
    )


def _column(names: Iterable[str]) -> str:
    """As `catalog.names` reads it."""
    return "\n".join(["", *dict.fromkeys(names), ""])


def _last(events: list[Event], kind: str) -> str | None:
    texts = (event.get("text") for event in reversed(events) if event.get("type") == kind)
    text = next(filter(None, texts), None)
    return shorten(text, ENDING_CHARS) if text else None


def _plain(markdown: str) -> str:
    return escape.unescape(markdown.replace("\r\n", "\n")).strip()


def _chunks(head: str, text: str, marks: list[roles.Mark]) -> list[Chunk]:
    """Cut from the start, so that text added at the end changes only the last chunk."""
    chunks: list[Chunk] = []
    start = 0
    while start < len(text) or not chunks:
        end = start + CHUNK_CHARS
        if end < len(text):
            breaks = (text.rfind(gap, start + CHUNK_CHARS // 2, end) for gap in "\n 。")
            end = next((at + 1 for at in breaks if at >= 0), end)
        packed = roles.pack(marks, start, end)
        chunks.append(Chunk(len(chunks), packed, "" if chunks else head, text[start:end]))
        start = end
    return chunks


def _describe(path: str, kind: str, values: Mapping[str, object], body: str) -> Description:
    name = path.rpartition("/")[2].rpartition(".")[0]
    heading = _TITLE.match(body)
    title = _text(values, "title") or (heading and _plain(heading[1])) or name
    project_id = _text(values, "project_id")
    project_name = _PROJECT_NAME.fullmatch(project_id or "")
    started_at = _time(*(_text(values, key) for key in ("started_at", "date", "created")), name)
    part = _text(values, "part") or ""
    is_session = kind == "session"
    has_parts = is_session or logbook_note.MACHINE in values
    return Description(
        path=path,
        type=kind,
        family=(is_session and _text(values, "session_note")) or path,
        part=int(part) if has_parts and part.isdecimal() and len(part) < 9 else 1,
        title=shorten(composed(title), 200),
        agent=_text(values, "agent"),
        hosts=_column(_list(values, "hosts") or _list(values, "host")),
        touched=_column(_list(values, "touched")),
        session_id=_text(values, "session_id"),
        session_kind=_text(values, "session_kind"),
        project_id=project_id,
        project_name=project_name[1] if project_name else None,
        started_at=started_at,
        updated_at=_time(_text(values, "updated_at"), _text(values, "updated")) or started_at,
    )


def _head(description: Description, values: Mapping[str, object]) -> str:
    """What a note can be asked for by, besides its text."""
    if description.type == "session":
        words = [description.session_id, description.project_name]
    else:
        words = [composed(description.path.rpartition("/")[2][:-3])]
        words += [composed(word) for key in ("aliases", "tags") for word in _list(values, key)]
    if at := description.started_at:
        words.append(f"{int(at[8:10])} {_MONTHS[int(at[5:7]) - 1]} {at[:10]}")
    return "\n".join(filter(None, [description.title, *words]))


def _text(values: Mapping[str, object], key: str) -> str | None:
    return next(iter(_list(values, key)), None)


def _verbatim(values: Mapping[str, object], key: str) -> str | None:
    """For a path or a command, in which every space counts."""
    value = values.get(key)
    return storable(value) if value and isinstance(value, str) else None


def _list(values: Mapping[str, object], key: str) -> list[str]:
    value = values.get(key)
    listed = value if isinstance(value, list) else [value]
    texts = (" ".join(str(each).split()) for each in listed if each is not None)
    return [text.encode(errors="replace").decode() for text in texts if text]


def _time(*texts: str | None) -> str | None:
    """The first of these that begins with a date."""
    for text in texts:
        if match := _TIME.match(text or ""):
            return f"{match[1]}T{match[2] or '00:00'}{match[3] or ':00'}Z"
    return None
