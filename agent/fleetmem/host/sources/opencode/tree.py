"""OpenCode before its database: a JSON file for each session, message and part.

first   project/<slug>/storage/session/{info/<ses>.json, message/<ses>/, part/<ses>/<msg>/}
second  storage/{session/<project>/<ses>.json, message/<ses>/, part/<msg>/}
"""

from __future__ import annotations

import os
from collections.abc import Iterator

from fleetmem.host.sources import files
from fleetmem.host.sources.contract import Sink, Unit
from fleetmem.host.sources.fields import UNKNOWN_SHAPE, checksum, dig, integer, label
from fleetmem.host.sources.opencode.messages import Message, Session, tell


def find(root: str, is_live: bool) -> list[Unit]:
    """A tree that a database has replaced is not written to, so its parts need no watching."""
    folders = [f"{project}/storage/session/info" for project in files.subfolders(f"{root}/project")]
    folders.append(f"{root}/storage/session")
    return [
        Unit(unit.path, f"{unit.stamp}|{_contents_stamp(unit.path, is_live)}")
        for folder in folders
        for unit in files.walk(folder, 1, lambda name: not name.endswith((".tmp", ".lock")))
    ]


def read(path: str, sink: Sink) -> None:
    sink.from_start()
    info = files.document(path, sink)
    if not label(dig(info, "id")):
        if info is not None:
            sink.problem(UNKNOWN_SHAPE)
        return
    message_times, directory = _survey(path)
    session = Session(
        info["id"],
        label(info.get("parentID")),
        label(info.get("directory")) or directory,
        label(info.get("title")),
        _created(info),
        integer(dig(info, "time", "updated")),
    )
    tell(sink, session, message_times, _messages(path, sink), lambda at: _author(path, at))


def _folders(path: str) -> tuple[str, str]:
    """Where a session's messages are, and the folder that has a subfolder of parts for each."""
    folder, name = os.path.dirname(path), files.stem(path)
    if os.path.basename(folder) == "info":
        base = os.path.dirname(folder)
        return f"{base}/message/{name}", f"{base}/part/{name}"
    base = os.path.dirname(os.path.dirname(folder))
    return f"{base}/message/{name}", f"{base}/part"


def _objects(folder: str) -> list[str]:
    listing = files.entries(folder)
    return [
        entry.path for entry in listing if entry.name.endswith(".json") and files.is_file(entry)
    ]


def _contents_stamp(path: str, is_live: bool) -> str:
    messages, parts = _folders(path)
    if not is_live:
        return files.stamp(messages)
    stamps = [
        files.stamp(file)
        for message in _objects(messages)
        for file in (message, *_objects(f"{parts}/{files.stem(message)}"))
    ]
    return f"{len(stamps)}:{checksum(stamps)}"


def _survey(path: str) -> tuple[list[int], str | None]:
    """The times of a session's messages, and its folder, which the first tree keeps only there."""
    message_times, directory = [], None
    for message in map(files.side_record, _objects(_folders(path)[0])):
        if created := _created(message):
            message_times.append(created)
        reply = dig(message, "metadata", "assistant") or message
        directory = directory or label(dig(reply, "path", "cwd"))
    return message_times, directory


def _messages(path: str, sink: Sink) -> Iterator[Message]:
    messages, parts = _folders(path)
    found = [(_created(files.side_record(file)) or 0, file) for file in _objects(messages)]
    for created, file in sorted(found):
        data = files.document(file, sink)
        if data is None:
            continue
        message_id = files.stem(file)
        own = _parts(f"{parts}/{message_id}", dig(data, "parts"), sink)
        yield Message(message_id, created or None, data, own)


def _parts(folder: str, inline: object, sink: Sink) -> Iterator[tuple[str, object]]:
    """The very first releases kept the parts inside the message."""
    part_files = _objects(folder)
    if not part_files and isinstance(inline, list):
        yield from ((str(number), part) for number, part in enumerate(inline))
    for file in part_files:
        if (part := files.document(file, sink)) is not None:
            yield files.stem(file), part


def _author(path: str, message_time: int) -> str | None:
    for other in _objects(os.path.dirname(path)):
        info = files.side_record(other)
        if (_created(info) or 0) <= message_time and message_time in _survey(other)[0]:
            return label(info.get("id"))
    return None


def _created(record: object) -> int | None:
    return integer(dig(record, "time", "created") or dig(record, "metadata", "time", "created"))
