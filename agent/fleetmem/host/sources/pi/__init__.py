"""Pi: `sessions/--<folder>--/<time>_<session>.jsonl`. A folder chosen for them is flat.

An extension's message in the user's role reads as a prompt. Questions and plans are known only from
the example extensions that come with Pi.

Tested on a store that 1.11.0 wrote. Questions, plans and the first format follow public
descriptions only.
"""

from __future__ import annotations

from collections.abc import Mapping

from fleetmem.host.sources import files
from fleetmem.host.sources.contract import Cursor, Sink, Unit
from fleetmem.host.sources.fields import UNKNOWN_SHAPE, label

AGENT = "pi"


def find(environ: Mapping[str, str]) -> list[Unit]:
    """Extensions keep files of their own here, so other names count only if they are dated."""
    found = (
        unit
        for store in _stores(environ)
        for unit in files.walk(store, 1, lambda name: name.endswith(".jsonl") or _is_dated(name))
    )
    return list(dict.fromkeys(found))


def read(unit: Unit, cursor: Cursor, sink: Sink, environ: Mapping[str, str]) -> Cursor:
    from fleetmem.host.sources.pi import entries

    if not unit.path.endswith(".jsonl"):
        files.report(unit.path, sink, UNKNOWN_SHAPE)
        return {}
    return entries.read(unit.path, cursor, sink)


def watch_paths(environ: Mapping[str, str]) -> list[str]:
    return [path for store in _stores(environ) for path in (store, *files.subfolders(store))]


def _stores(environ: Mapping[str, str]) -> list[str]:
    """A relative folder lies in each project, where it cannot be found."""
    root = files.located(environ, "PI_CODING_AGENT_DIR", ".pi/agent")
    setting = files.side_record(f"{root}/settings.json").get("sessionDir")
    chosen = label(environ.get("PI_CODING_AGENT_SESSION_DIR") or setting) or ""
    if chosen.startswith("~/"):
        chosen = environ["HOME"] + chosen[1:]
    return [
        f"{root}/sessions",
        *([chosen] if chosen.startswith("/") and chosen.isprintable() else []),
    ]


def _is_dated(name: str) -> bool:
    return name[:4].isdigit() and "Z_" in name and name.count(".") == 1
