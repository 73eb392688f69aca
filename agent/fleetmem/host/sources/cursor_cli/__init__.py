"""Cursor CLI: `projects/<folder>/agent-transcripts/`. Tool results are in `chats/`.

Outcomes, refusals, answers and commits need the chat's `store.db`, which the editor does not write.
A refusal's reason is taken as typed unless it reads like one of Cursor's own. After a rewind, new
lines replace the events of old ones, and those left over are marked. Only prompts have times, and
only in newer builds.

Tested on one public capture of a transcript. `chats/` and task notices follow public descriptions
only.
"""

from __future__ import annotations

from collections.abc import Mapping

from fleetmem.host.sources import files, per_sync
from fleetmem.host.sources.contract import Cursor, Sink, Unit
from fleetmem.host.sources.fields import UNKNOWN_SHAPE

AGENT = "cursor-cli"


def find(environ: Mapping[str, str]) -> list[Unit]:
    units: list[Unit] = []
    for project in files.entries(f"{_root(environ)}/projects", units):
        units += files.walk(f"{project.path}/agent-transcripts", 2, lambda name: True)
    redundant = {unit.path[: -len("jsonl")] + "txt" for unit in units}
    per_sync.forget()
    chats = _chats(*_chat_roots(environ))
    return [_with_details(unit, chats) for unit in units if unit.path not in redundant]


def read(unit: Unit, cursor: Cursor, sink: Sink, environ: Mapping[str, str]) -> Cursor:
    from fleetmem.host.sources.cursor_cli import transcript

    path, root = unit.path, _root(environ)
    if not path.endswith(".jsonl"):
        files.report(path, sink, UNKNOWN_SHAPE)
        return {}
    return transcript.read(path, root, _chats(*_chat_roots(environ)), cursor, sink)


def watch_paths(environ: Mapping[str, str]) -> list[str]:
    store = f"{_root(environ)}/projects"
    return [store, *(f"{project}/agent-transcripts" for project in files.subfolders(store))]


def _root(environ: Mapping[str, str]) -> str:
    return files.located(environ, "CURSOR_CONFIG_DIR", ".cursor")


def _chat_roots(environ: Mapping[str, str]) -> tuple[str, str]:
    return files.located(environ, "XDG_CONFIG_HOME", ".config") + "/cursor", _root(environ)


@per_sync.cache(4)
def _chats(*roots: str) -> dict[str, str]:
    workspaces = (folder for root in roots for folder in files.subfolders(f"{root}/chats"))
    return {entry.name: entry.path for folder in workspaces for entry in files.entries(folder)}


def _with_details(unit: Unit, chats: dict[str, str]) -> Unit:
    """A chat can be renamed, or get a result, while its transcript stays as it is."""
    chat = chats.get(files.stem(unit.path))
    if not chat:
        return unit
    stamps = unit.stamp, files.database_stamp(f"{chat}/store.db"), files.stamp(f"{chat}/meta.json")
    return Unit(unit.path, "|".join(stamps))
