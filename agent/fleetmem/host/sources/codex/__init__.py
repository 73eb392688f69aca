"""Codex: a rollout file for each session, plain or compressed, with titles kept elsewhere.

Before September 2025, events have no times. Where a rollout records only a script, a value known
only at run time stays as `${name}`, and a command's outcome is known only if the script printed it.

Tested on stores that 0.29.0, 0.77.0 and 0.177.3 wrote. Compressed and `.json` rollouts follow
public descriptions only, and rewinds the program's code.
"""

from __future__ import annotations

import os
from collections.abc import Mapping

from fleetmem.host.sources import files, per_sync
from fleetmem.host.sources.codex import layout
from fleetmem.host.sources.contract import Cursor, Sink, Unit
from fleetmem.host.sources.fields import UNKNOWN_SHAPE

AGENT = "codex"


def find(environ: Mapping[str, str]) -> list[Unit]:
    root = _root(environ)
    per_sync.forget()
    titles = [Unit(path, files.database_stamp(path)) for path in layout.title_files(root)]
    return [*layout.rollouts(root), *titles]


def read(unit: Unit, cursor: Cursor, sink: Sink, environ: Mapping[str, str]) -> Cursor:
    from fleetmem.host.sources.codex import forms, threads

    path, root = unit.path, _root(environ)
    if path in layout.title_files(root):
        return threads.read_titles(root, cursor, sink)
    if not path.endswith((".jsonl", ".jsonl.zst", ".json")):
        files.report(path, sink, UNKNOWN_SHAPE)
        return {}
    return forms.read(path, root, cursor, sink)


def watch_paths(environ: Mapping[str, str]) -> list[str]:
    """Rollouts lie in a new folder each day, which a path unit cannot follow."""
    root = _root(environ)
    return [f"{root}/{name}" for name in ("history.jsonl", layout.INDEX, "archived_sessions")]


def _root(environ: Mapping[str, str]) -> str:
    return os.path.normpath(files.located(environ, "CODEX_HOME", ".codex"))
