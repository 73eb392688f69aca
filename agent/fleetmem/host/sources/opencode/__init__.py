"""OpenCode: the SQLite database of both versions, and the two earlier trees of JSON files.

A prompt wholly in double quotes loses them, since `opencode run` adds the same. Only a plan file is
a plan. In version 2, a plugin's reason for denying a call reads as a prompt. The prompt after
`/undo` deletes what was undone; that is marked within the last 300 events of the 20 latest
sessions.

Tested on stores that 1.0.185, 1.1.65, 1.19.5 and 2.2.5 wrote. The first tree, and version 2's
`session_part` and inbox, follow public descriptions only.
"""

from __future__ import annotations

import os
from collections.abc import Mapping

from fleetmem.host.sources import files
from fleetmem.host.sources.contract import Cursor, Sink, Unit
from fleetmem.host.sources.fields import UNKNOWN_SHAPE
from fleetmem.host.sources.opencode import layout

AGENT = "opencode"


def find(environ: Mapping[str, str]) -> list[Unit]:
    """Oldest layout first: migration keeps the ids, so the newest has the last word."""
    stamped = [Unit(path, files.database_stamp(path)) for path in _databases(environ)]
    databases = [unit for unit in stamped if unit.stamp]
    return layout.tree_sessions(_root(environ), is_live=not databases) + databases


def read(unit: Unit, cursor: Cursor, sink: Sink, environ: Mapping[str, str]) -> Cursor:
    from fleetmem.host.sources.opencode import tables, tree

    if unit.path in _databases(environ):
        return tables.read(unit.path, cursor, sink)
    if unit.path.endswith(".json"):
        tree.read(unit.path, sink)
    else:
        files.report(unit.path, sink, UNKNOWN_SHAPE)
    return {}


def watch_paths(environ: Mapping[str, str]) -> list[str]:
    """Not a database's log: our own read can create it, which would start another sync."""
    return [*_databases(environ), f"{_root(environ)}/storage/part"]


def _root(environ: Mapping[str, str]) -> str:
    return files.located(environ, "XDG_DATA_HOME", ".local/share") + "/opencode"


def _databases(environ: Mapping[str, str]) -> list[str]:
    """Each release channel has a database of its own."""
    root = _root(environ)
    names = [entry.name for entry in files.entries(root)]
    names = [name for name in names if name.startswith("opencode") and name.endswith(".db")]
    names.append(environ.get("OPENCODE_DB") or "opencode.db")
    return list(dict.fromkeys(os.path.normpath(os.path.join(root, name)) for name in names))
