"""Gemini CLI: `tmp/<project>/chats/`, as JSON lines or, in older releases, whole documents.

Early releases stored only a hash of the folder. It is matched against paths in the chat and folders
up to three levels below the home. A plan is kept only while its file is there.

Tested on stores that 0.12.0, 0.30.1 and 0.72.0 wrote. `logs.json` as the only record follows public
descriptions, and rewinds, plans and answers the program's code.
"""

from __future__ import annotations

import os
from collections.abc import Mapping

from fleetmem.host.sources import files, per_sync
from fleetmem.host.sources.contract import Cursor, Sink, Unit
from fleetmem.host.sources.fields import UNKNOWN_SHAPE

AGENT = "gemini-cli"

_INPUT_LOG = "logs.json"


def find(environ: Mapping[str, str]) -> list[Unit]:
    per_sync.forget()
    units: list[Unit] = []
    for project in files.entries(f"{_root(environ)}/tmp", units):
        chats, log = f"{project.path}/chats", f"{project.path}/{_INPUT_LOG}"
        units += files.walk(chats, 2, lambda name: not name.endswith((".tmp", ".lock")))
        if stamp := files.stamp(log):
            units.append(Unit(log, f"{stamp}|{files.stamp(chats)}"))
    return units


def read(unit: Unit, cursor: Cursor, sink: Sink, environ: Mapping[str, str]) -> Cursor:
    from fleetmem.host.sources.gemini_cli import chat, input_log, projects

    path, root = unit.path, _root(environ)
    if not path.endswith((".json", ".jsonl")):
        files.report(path, sink, UNKNOWN_SHAPE)
        return {}
    name, *below = os.path.relpath(path, f"{root}/tmp").split("/")
    project = projects.project_of(root, name, path, environ["HOME"])
    if below == [_INPUT_LOG]:
        return input_log.read(path, project, cursor, sink)
    parent_id = below[-2] if len(below) > 2 else None
    if path.endswith(".json"):
        chat.read_document(path, sink, project, parent_id)
        return {}
    return chat.read_lines(path, cursor, sink, project, parent_id)


def watch_paths(environ: Mapping[str, str]) -> list[str]:
    store = f"{_root(environ)}/tmp"
    return [store, *(f"{project}/chats" for project in files.subfolders(store))]


def _root(environ: Mapping[str, str]) -> str:
    return os.path.join(files.located(environ, "GEMINI_CLI_HOME", ""), ".gemini")
