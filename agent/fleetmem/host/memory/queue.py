"""Changes that the replica does not show yet, and those that were refused. A file for each."""

from __future__ import annotations

import json
import os
from collections.abc import Container
from contextlib import suppress
from typing import Any, Callable, NamedTuple

from fleetmem.core import files
from fleetmem.core.home import host_path
from fleetmem.core.memory.change import Author, Change, Receipt, Refused, from_record

WAITING, SENT, REFUSED = ".waiting", ".sent", ".refused"


class Entry(NamedTuple):
    name: str  # sorts by age
    state: str
    change: Change
    cause: str = ""  # of its refusal

    @property
    def file(self) -> str:
        return os.path.join(folder(), self.name + self.state)


def folder() -> str:
    return host_path("changes")


def lock() -> files.Lock:
    """Held only while files are written, never over the network."""
    return files.Lock(host_path("changes.lock"))


def names(*states: str) -> list[str]:
    return [n for n in files.list_folder(folder()) if n.endswith(states) and n[:10].isdigit()]


def add(changes: list[Change]) -> list[Entry]:
    with lock():
        files.remove_temporaries(folder())
        # Numbered rather than dated, since a clock can go back.
        last = max((int(name[:10]) for name in names(WAITING, SENT, REFUSED)), default=0)
        added = [Entry(f"{n:010}-{c.id}", WAITING, c) for n, c in enumerate(changes, last + 1)]
        for entry in added:
            _save(entry)
    return added


def entries(*states: str, skip: Container[str] = ()) -> list[Entry]:
    """Oldest first. A damaged file reads as refused, so that it is shown and blocks nothing."""

    def wanted() -> list[str]:
        return [name for name in names(*states) if name.rpartition(".")[0] not in skip]

    if not wanted():
        return []
    with lock():
        return [entry for entry in map(_read, wanted()) if entry.state in states]


def rewrite(edit: Callable[[Any], Any]) -> None:
    """Pass what every change says through `edit`."""
    with lock():
        for entry in map(_read, names(WAITING, SENT, REFUSED)):
            author, fields, cause = edit(
                [list(entry.change.author), entry.change.fields, entry.cause]
            )
            change = entry.change._replace(author=Author(*author), fields=fields)
            if (change, cause) != (entry.change, entry.cause):
                _save(entry._replace(change=change, cause=cause))


def settle(entry: Entry, receipt: Receipt) -> None:
    """Record the aggregator's answer, unless another process that also sent it has done so."""
    with lock():
        if receipt.state == "queued" or not os.path.exists(entry.file):
            return
        if receipt.is_refusal:
            _save(entry._replace(cause=f"{receipt.cause} {receipt.remedy}".strip()))
        _move(entry, REFUSED if receipt.is_refusal else SENT)


def retry(entry: Entry) -> None:
    with lock():
        _move(entry, WAITING)


def drop(entry: Entry) -> None:
    with lock():
        for state in (WAITING, SENT, REFUSED):
            files.remove(entry._replace(state=state).file)


def _save(entry: Entry) -> None:
    record = {"change": entry.change.to_record(), "cause": entry.cause}
    files.write_atomic(entry.file, json.dumps(record, ensure_ascii=False, indent=1).encode())


def _move(entry: Entry, state: str) -> None:
    with suppress(FileNotFoundError):
        os.rename(entry.file, entry._replace(state=state).file)


def _read(file_name: str) -> Entry:
    name, state = os.path.splitext(file_name)
    record: dict[str, Any] = files.read_record(os.path.join(folder(), file_name))
    try:
        return Entry(name, state, from_record(record.get("change")), str(record.get("cause", "")))
    except Refused as damage:
        unknown = Change(name, "damaged", 0, "", Author(), {})
        _move(Entry(name, state, unknown), REFUSED)
        return Entry(name, REFUSED, unknown, str(damage))
