"""GitHub Copilot CLI: `session-state/<session>/events.jsonl`, or earlier `<session>.jsonl`.

A rewind that only cuts the file short is not seen.

Tested on a store that 1.0.102 wrote. Rewinds and plans follow the program's code.
"""

from __future__ import annotations

import os
from collections.abc import Mapping

from fleetmem.host.sources import files
from fleetmem.host.sources.contract import Cursor, Sink, Unit
from fleetmem.host.sources.fields import UNKNOWN_SHAPE

AGENT = "copilot-cli"

_EVENTS, _WORKSPACE = "events.jsonl", "workspace.yaml"


def find(environ: Mapping[str, str]) -> list[Unit]:
    units: list[Unit] = []
    for entry in files.entries(_store(environ), units):
        if entry.name.startswith("."):
            continue
        if files.is_file(entry):
            units.append(Unit(entry.path, files.stamp(entry.path)))
        elif stamp := files.stamp(f"{entry.path}/{_EVENTS}"):
            stamp += "|" + files.stamp(f"{entry.path}/{_WORKSPACE}")
            units.append(Unit(f"{entry.path}/{_EVENTS}", stamp))
        else:
            units += files.walk(entry.path, 0, lambda name: name.startswith("events."))
    return units


def read(unit: Unit, cursor: Cursor, sink: Sink, environ: Mapping[str, str]) -> Cursor:
    from fleetmem.host.sources.copilot_cli import events

    if not unit.path.endswith(".jsonl"):
        files.report(unit.path, sink, UNKNOWN_SHAPE)
        return {}
    folder, name = os.path.split(unit.path)
    session_id = os.path.basename(folder) if name == _EVENTS else name[: -len(".jsonl")]
    return events.read(unit.path, f"{folder}/{_WORKSPACE}", session_id, cursor, sink)


def watch_paths(environ: Mapping[str, str]) -> list[str]:
    return [_store(environ)]


def _store(environ: Mapping[str, str]) -> str:
    return files.located(environ, "COPILOT_HOME", ".copilot") + "/session-state"
