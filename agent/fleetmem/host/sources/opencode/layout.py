"""OpenCode before its database: a JSON file for each session, message and part.

first   project/<slug>/storage/session/{info/<ses>.json, message/<ses>/, part/<ses>/<msg>/}
second  storage/{session/<project>/<ses>.json, message/<ses>/, part/<msg>/}
"""

from __future__ import annotations

import os

from fleetmem.host.sources import files
from fleetmem.host.sources.contract import Unit
from fleetmem.host.sources.fields import checksum


def tree_sessions(root: str, is_live: bool) -> list[Unit]:
    """A tree that a database has replaced is not written to, so its parts need no watching."""
    folders = [f"{project}/storage/session/info" for project in files.subfolders(f"{root}/project")]
    folders.append(f"{root}/storage/session")
    return [
        Unit(unit.path, f"{unit.stamp}|{_contents_stamp(unit.path, is_live)}")
        for folder in folders
        for unit in files.walk(folder, 1, lambda name: not name.endswith((".tmp", ".lock")))
    ]


def folders_of(path: str) -> tuple[str, str]:
    """Where a session's messages are, and the folder that has a subfolder of parts for each."""
    folder, name = os.path.dirname(path), files.stem(path)
    if os.path.basename(folder) == "info":
        base = os.path.dirname(folder)
        return f"{base}/message/{name}", f"{base}/part/{name}"
    base = os.path.dirname(os.path.dirname(folder))
    return f"{base}/message/{name}", f"{base}/part"


def objects_in(folder: str) -> list[str]:
    listing = files.entries(folder)
    return [
        entry.path for entry in listing if entry.name.endswith(".json") and files.is_file(entry)
    ]


def _contents_stamp(path: str, is_live: bool) -> str:
    messages, parts = folders_of(path)
    if not is_live:
        return files.stamp(messages)
    stamps = [
        files.stamp(file)
        for message in objects_in(messages)
        for file in (message, *objects_in(f"{parts}/{files.stem(message)}"))
    ]
    return f"{len(stamps)}:{checksum(stamps)}"
