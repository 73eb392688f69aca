"""Claude Code: `projects/<folder>/<session>.jsonl`, with subagents beside or below it.

Release 1.0 stored no exit codes. Releases up to 2.0 keep a title in another session's file, and it
is missed if that file is collected before the session's own is complete. A rewind to before the
first record is not seen.

Tested on stores that 1.0.128, 2.0.77 and 2.1.358 wrote, but not in `~/.config/claude/projects/`.
"""

from __future__ import annotations

import os
from collections.abc import Mapping

from fleetmem.host.sources import files, per_sync
from fleetmem.host.sources.contract import Cursor, Sink, Unit
from fleetmem.host.sources.fields import UNKNOWN_SHAPE

AGENT = "claude-code"

# The program's own model calls, logged as if they were subagents.
_HOUSEKEEPING = ("agent-acompact-", "agent-aprompt_suggestion-")


def find(environ: Mapping[str, str]) -> list[Unit]:
    per_sync.forget()
    units: list[Unit] = []
    for root in _roots(environ):
        for project in files.entries(root, units):
            for entry in files.entries(project.path, units):
                if files.is_file(entry):
                    if _looks_like_session(entry.name):
                        units.append(Unit(entry.path, files.stamp(entry.path)))
                elif os.path.isdir(entry.path):
                    units += files.walk(f"{entry.path}/subagents", 2, _is_subagent)
    return units


def read(unit: Unit, cursor: Cursor, sink: Sink, environ: Mapping[str, str]) -> Cursor:
    from fleetmem.host.sources.claude_code.transcript import read_transcript

    if unit.path.endswith(".jsonl"):
        return read_transcript(unit.path, cursor, sink)
    transcript = os.path.join(os.path.dirname(unit.path), f"{files.stem(unit.path)}.jsonl")
    if not os.path.exists(transcript):
        files.report(unit.path, sink, UNKNOWN_SHAPE)
    return {}


def watch_paths(environ: Mapping[str, str]) -> list[str]:
    return [path for root in _roots(environ) for path in (root, *files.subfolders(root))]


def _roots(environ: Mapping[str, str]) -> list[str]:
    current = files.located(environ, "CLAUDE_CONFIG_DIR", ".claude") + "/projects"
    early = files.located(environ, "XDG_CONFIG_HOME", ".config") + "/claude/projects"
    distinct = os.path.isdir(early) and os.path.realpath(early) != os.path.realpath(current)
    return [current, early] if distinct else [current]


def _looks_like_session(name: str) -> bool:
    if name.endswith(".jsonl"):
        return not name.startswith((".", *_HOUSEKEEPING))
    return files.is_uuid(files.stem(name))


def _is_subagent(name: str) -> bool:
    return name.startswith("agent-") and name.endswith(".jsonl") and _looks_like_session(name)
