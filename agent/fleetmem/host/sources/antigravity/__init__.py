"""Google Antigravity: the union of the indexes and transcripts of the CLI, the app and the IDE.

An index row without a transcript is a session without events, and a plan is its text as last
written whole. A rewind shows once a new step takes an old number. Where it replaced the steps in
the store, only those collected before remain, and a host that then reads everything again writes
the new steps over them and has them twice.

Transcripts and conversation databases are tested with the real runtime, and transcripts with public
captures too. The index, side files, rewinds and plan reviews follow public descriptions only.
"""

from __future__ import annotations

import os
from collections.abc import Mapping

from fleetmem.host.sources import files, per_sync
from fleetmem.host.sources.antigravity.layout import INDEX, LOGS, NAMES, data_folders
from fleetmem.host.sources.contract import Cursor, Sink, Unit
from fleetmem.host.sources.fields import UNKNOWN_SHAPE

AGENT = "antigravity"

_SIDE_FILES = ("-wal", "-shm", "-journal", ".tmp", ".lock")


def find(environ: Mapping[str, str]) -> list[Unit]:
    per_sync.forget()
    units: list[Unit] = []
    readable = set()
    stored = []
    for folder in data_folders(environ["HOME"]):
        index = f"{folder}/{INDEX}"
        if stamp := files.database_stamp(index):
            units.append(Unit(index, stamp))
        units += files.walk(f"{folder}/annotations", 0, lambda name: name.endswith(".pbtxt"))
        for conversation in files.entries(f"{folder}/brain", units):
            logs = conversation.path + LOGS
            stamps = [files.stamp(f"{logs}/{name}") for name in NAMES]
            if any(stamps):
                units.append(Unit(logs, "|".join(stamps)))
            else:
                stored += files.walk(logs, 0, lambda name: name.startswith("transcript"))
            if any(stamp and not stamp.startswith("0:") for stamp in stamps):
                readable.add(conversation.name)
        stored += files.walk(f"{folder}/conversations", 0, lambda n: not n.endswith(_SIDE_FILES))
    # Each conversation is taken from its richest form: transcript, then database, then the rest.
    databases = [
        Unit(unit.path, files.database_stamp(unit.path))
        for unit in stored
        if unit.path.endswith(".db") and files.stem(unit.path) not in readable
    ]
    readable.update(files.stem(unit.path) for unit in databases)
    return units + databases + [unit for unit in stored if files.stem(unit.path) not in readable]


def read(unit: Unit, cursor: Cursor, sink: Sink, environ: Mapping[str, str]) -> Cursor:
    from fleetmem.host.sources.antigravity import catalogue, conversation_db, transcript

    path, home = unit.path, environ["HOME"]
    if path.endswith(LOGS):
        return transcript.read(path, os.path.basename(path[: -len(LOGS)]), cursor, sink, home)
    if os.path.basename(path) == INDEX:
        return catalogue.read_index(path, cursor, sink, home)
    if path.endswith(".db"):
        return conversation_db.read(path, cursor, sink, home)
    if path.endswith(".pbtxt"):
        catalogue.read_annotation(path, sink, home)
    elif path.endswith(".pb"):
        files.report(path, sink, "conversation is unreadable: it is only in an encrypted .pb file")
    else:
        files.report(path, sink, UNKNOWN_SHAPE)
    return {}


def workspace_of(conversation: str, home: str) -> str | None:
    """Where a conversation that is under way works, if the store says so already."""
    import sqlite3

    from fleetmem.host.sources.antigravity import catalogue, conversation_db

    try:
        known = catalogue.Catalogue(home)
    except sqlite3.Error:
        return None
    stored = (conversation_db.header(folder, conversation).get("cwd") for folder in known.folders)
    return next(filter(None, stored), None) or known.header(conversation).get("cwd")


def watch_paths(environ: Mapping[str, str]) -> list[str]:
    """Not the index's log: our own read can create it, which would start another sync."""
    folders = data_folders(environ["HOME"])
    names = (INDEX, "brain", "history.jsonl")
    return [f"{folder}/{name}" for folder in folders for name in names]
