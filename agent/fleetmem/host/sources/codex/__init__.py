"""Codex: a rollout file for each session, plain or compressed, with titles kept elsewhere."""

from __future__ import annotations

import os
from collections.abc import Mapping

from fleetmem.host.sources import database, files
from fleetmem.host.sources.codex import compressed, threads
from fleetmem.host.sources.codex.rollout import Rollout
from fleetmem.host.sources.contract import Cursor, Sink, Unit
from fleetmem.host.sources.fields import MALFORMED, UNKNOWN_SHAPE, Malformed, dig
from fleetmem.host.sources.jsonl import Log

AGENT = "codex"


def find(environ: Mapping[str, str]) -> list[Unit]:
    root = _root(environ)
    threads.forget()
    titles = [Unit(path, database.stamp(path)) for path in threads.title_files(root)]
    return [*threads.rollouts(root), *titles]


def read(unit: Unit, cursor: Cursor, sink: Sink, environ: Mapping[str, str]) -> Cursor:
    path, root = unit.path, _root(environ)
    if path in threads.title_files(root):
        return threads.read_titles(root, cursor, sink)
    if not path.endswith((".jsonl", ".jsonl.zst", ".json")):
        files.report(path, sink, UNKNOWN_SHAPE)
        return {}
    log = Log(path, cursor)
    rollout = Rollout(path, root, sink, log.state)
    if path.endswith(".jsonl"):
        cursor = log.read(sink, rollout.take)
    elif path.endswith(".zst"):
        sink.from_start()
        with compressed.opened(path) as stream:
            log.consume(stream, sink, rollout.take)
    else:
        _read_document(path, sink, rollout)
    rollout.out.finish()
    return cursor


def watch_paths(environ: Mapping[str, str]) -> list[str]:
    """Rollouts lie in a new folder each day, which a path unit cannot follow."""
    root = _root(environ)
    return [f"{root}/{name}" for name in ("history.jsonl", threads.INDEX, "archived_sessions")]


def _root(environ: Mapping[str, str]) -> str:
    return os.path.normpath(files.located(environ, "CODEX_HOME", ".codex"))


def _read_document(path: str, sink: Sink, rollout: Rollout) -> None:
    """The first Codex, written in TypeScript, kept `{session, items}` in one document."""
    sink.from_start()
    document = files.document(path, sink)
    header, items = dig(document, "session"), dig(document, "items")
    if not isinstance(items, list):
        if document is not None:
            sink.problem(UNKNOWN_SHAPE)
        return
    for position, item in enumerate([header, *items]):
        try:
            if not isinstance(item, dict):
                raise Malformed
            rollout.take(item, position)
        except Malformed:
            sink.problem(MALFORMED)
