"""Qwen Code: `projects/<folder>/chats/<session>.jsonl`, with subagents in `subagents/<parent>/`.

A chat that was moved to another project belongs to that one.

Tested on a store that 0.24.4 wrote, but not in the older `tmp/` layout. Rewinds, plans and answers
follow the program's code.
"""

from __future__ import annotations

import os
from collections.abc import Mapping

from fleetmem.host.sources import files, per_sync
from fleetmem.host.sources.contract import Cursor, Sink, Unit
from fleetmem.host.sources.fields import UNKNOWN_SHAPE

AGENT = "qwen-code"


def find(environ: Mapping[str, str]) -> list[Unit]:
    per_sync.forget()
    root = _root(environ)
    units: list[Unit] = []
    for project in files.entries(f"{root}/projects", units):
        units += files.walk(f"{project.path}/chats", 1, _is_chat)
        units += files.walk(f"{project.path}/subagents", 2, lambda name: name.endswith(".jsonl"))
    for project in files.entries(f"{root}/tmp"):  # early releases, in Gemini CLI's layout
        units += files.walk(f"{project.path}/chats", 0, lambda name: name.endswith(".json"))
    return units


def read(unit: Unit, cursor: Cursor, sink: Sink, environ: Mapping[str, str]) -> Cursor:
    from fleetmem.host.sources.gemini_cli import projects
    from fleetmem.host.sources.gemini_cli.chat import read_document
    from fleetmem.host.sources.qwen_code import chat

    path, root = unit.path, _root(environ)
    store, project, *below = [*os.path.relpath(path, root).split("/"), ""]
    if store == "tmp" and path.endswith(".json"):
        read_document(path, sink, projects.project_of(root, project, path, environ["HOME"]), None)
        return {}
    if not path.endswith(".jsonl"):
        files.report(path, sink, UNKNOWN_SHAPE)
        return {}
    return chat.read(path, project, below[1] if below[0] == "subagents" else None, cursor, sink)


def watch_paths(environ: Mapping[str, str]) -> list[str]:
    store = f"{_root(environ)}/projects"
    return [store, *(f"{project}/chats" for project in files.subfolders(store))]


def _root(environ: Mapping[str, str]) -> str:
    variable = "QWEN_RUNTIME_DIR" if environ.get("QWEN_RUNTIME_DIR") else "QWEN_HOME"
    return files.located(environ, variable, ".qwen")


def _is_chat(name: str) -> bool:
    """`<id>.<anything>.json` is a side file; `<id>.<anything else>` is a chat of some kind."""
    extension = name.partition(".")[2]
    return extension == "jsonl" or (
        files.is_uuid(name[:36]) and not extension.endswith((".json", ".jsonl", "lock", "tmp"))
    )
