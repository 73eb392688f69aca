"""Brings the aggregator's copies of this host's native notes up to date."""

from __future__ import annotations

import os
from typing import Any

from fleetmem.core import digests, files
from fleetmem.core.home import host_path
from fleetmem.host.collector.collect import Problem
from fleetmem.host.collector.policy import CapturePolicy
from fleetmem.host.connection import Connection
from fleetmem.host.native import stores
from fleetmem.host.settings import Settings

_READING_VERSION = 2  # raise it to have every file read again
_BATCH_CHARS = 200_000  # the aggregator holds its store's lock for each
_NOTICE = "native-notice.json"


def are_collected(settings: Settings) -> bool:
    return settings.collect_memories and settings.capture == "conversation"


def push(connection: Connection, settings: Settings, policy: CapturePolicy) -> list[Problem]:
    welcome = connection.welcome
    if "native" not in welcome:  # an older aggregator
        return []
    is_wanted = are_collected(settings) and welcome["write_memory"]
    found = {digests.of_value(file.path): file for file in (stores.find() if is_wanted else ())}
    read_as = [_READING_VERSION, policy.digest, settings.project, settings.isolate_worktrees]
    stamps = {key: digests.of_value([file.stamp, read_as]) for key, file in found.items()}
    if digests.of_value(stamps) == welcome["native"]:
        return []
    from fleetmem.host.native.collect import NativeCollector  # most syncs have nothing to read

    if is_wanted:
        stores.remember_roots(list(found.values()))
    # What is in a folder that cannot be listed is not deleted.
    is_whole = not any(os.path.isdir(file.path) for file in found.values())
    wanted = connection.ask("list_native", stamps=stamps, is_whole=is_whole)[0]["wanted"]
    collector = NativeCollector(settings, policy)
    batch: list[dict[str, Any]] = []
    size = 0
    for key in filter(found.__contains__, wanted):
        notes = collector.notes_of(found[key])
        if notes is not None:
            batch.append({"file": key, "stamp": stamps[key], "notes": notes})
            size += sum(len(note["text"]) for note in notes)
        if size > _BATCH_CHARS:
            _send(connection, batch)
            batch, size = [], 0
    if batch:
        _send(connection, batch)
    policy.exclusions.save()
    return collector.problems


def take_notice(is_watched: bool) -> bool:
    """Whether to say that notes were taken. Nobody may read a timer's log, so say it once more."""
    seen = files.read_record(host_path(_NOTICE)).get("seen")
    if seen != "not" and not (seen == "in a log" and is_watched):
        return False
    files.write_record(host_path(_NOTICE), {"seen": "by a person" if is_watched else "in a log"})
    return True


def _send(connection: Connection, batch: list[dict[str, Any]]) -> None:
    if any(each["notes"] for each in batch) and not files.read_record(host_path(_NOTICE)):
        files.write_record(host_path(_NOTICE), {"seen": "not"})
    connection.ask("push_native", files=batch)
