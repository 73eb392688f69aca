"""The vault as this host knows it: the replica, with the queued changes laid over it."""

from __future__ import annotations

import json
import os
from typing import Any, NamedTuple

from fleetmem.core import files, vault_paths
from fleetmem.core.home import host_path
from fleetmem.core.index import NoteIndex
from fleetmem.core.memory import versions
from fleetmem.core.memory.change import Change, Receipt, Refused
from fleetmem.core.project import display_name
from fleetmem.host.memory import guards, queue

_OVERLAY = "overlay"


class _Overlay(NamedTuple):
    laid: dict[str, dict[str, Any]]  # each queue entry's receipt
    bases: dict[str, str]  # the version in the replica of each note that they were laid over
    notes: dict[str, str]
    folders: dict[str, str]  # by project


class View:
    """One moment's view: make a new one to see later changes. It never uses the network."""

    def __init__(self, index: NoteIndex, afresh: bool = False) -> None:
        self._index = index
        self._welcome = files.read_record(host_path("last-sync.json")).get("welcome") or {}
        # Laying a long queue takes seconds, so the index keeps the result and we go on from there.
        kept = _Overlay(**json.loads(index.get_meta(_OVERLAY) or "null") or _empty()._asdict())
        self.indexed_paths = list(kept.notes)
        self._overlay = kept if not afresh and _still_holds(kept) else _empty()
        self.changed, self._folders = self._overlay.notes, self._overlay.folders
        for entry in queue.entries(queue.WAITING, queue.SENT, skip=set(self._overlay.laid)):
            try:
                receipt = self._lay(entry.change, was_sent=entry.state == queue.SENT)
            except Refused as refusal:
                receipt = Receipt.of_refusal(refusal)
            self._overlay.laid[entry.name] = receipt._asdict()

    def receipt(self, entry: queue.Entry) -> Receipt | None:
        """What should come of a queued change, as far as this host can tell."""
        record = self._overlay.laid.get(entry.name)
        return Receipt.from_record(record) if record else None

    def to_text(self) -> str:
        return json.dumps(self._overlay._asdict())

    def read(self, path: str) -> str | None:
        return self.changed[path] if path in self.changed else _replicated(path)

    def paths(self) -> list[str]:
        return sorted(self._index.paths() | self.changed.keys())

    def names_in(self, folder: str) -> list[str]:
        below = (p.removeprefix(f"{folder}/") for p in self.changed if p.startswith(f"{folder}/"))
        own = [path.partition("/")[0] for path in below]
        file = host_path("replica", folder)
        return own if os.path.isfile(file) else files.list_folder(file) + own

    def project_folder(self, project: str) -> str:
        if project not in self._folders:
            self._folders[project] = self._index.project_folder(project) or self._guess(project)
        return self._folders[project]

    def note_of_item(self, item_id: str) -> str | None:
        marked = (path for path, text in self.changed.items() if f" ^{item_id}" in text)
        item = self._index.item(item_id)
        return next(marked, None) or (item.path if item else self._search_replica(item_id))

    def _lay(self, change: Change, was_sent: bool) -> Receipt:
        from fleetmem.core.memory import edits, note_paths

        path = note_paths.path_of(change, self)
        text = self.read(path)
        self._overlay.bases.setdefault(path, versions.version_of(text or ""))
        for consequence in edits.consequences(change, text):
            self._lay(consequence, was_sent)
        host = self._welcome.get("name") or os.uname().nodename.partition(".")[0]
        edited = edits.apply(change, path, text, edits.Origin(host))
        # A sync may have brought a sent change back already.
        added = versions.added_lines(text or "", edited.text)
        if not (was_sent and added and versions.line_counts(text or "").keys() >= set(added)):
            self.changed[path] = edited.text
        return Receipt("queued", path, edited.id, versions.version_of(edited.text))

    def _search_replica(self, item_id: str) -> str | None:
        """The index no longer has an item that a queued change forgets."""
        from fleetmem.core.memory import items

        for path in self.indexed_paths:
            if any(item.id == item_id for item in items.parse(path, self.read(path) or "", "any")):
                return path
        return None

    def _guess(self, project: str) -> str:
        """A folder to use until the aggregator's choice arrives with the project's index.md."""
        from fleetmem.core.memory import note_paths
        from fleetmem.core.notes import escape, properties

        projects = vault_paths.Layout(self._welcome.get("subfolder", "")).projects
        names = list(filter(vault_paths.is_safe, self.names_in(projects)))
        for path in sorted(self._index.paths()):
            folder, _, name = path.rpartition("/")
            text = _replicated(path) if name.lower() in note_paths.PROJECT_MEMORY else None
            if text and properties.read(text).get("project_id") == project:
                return folder
        name = escape.file_name(display_name(project))
        is_taken = name in names or f"{projects}/{name}" in self._folders.values()
        return f"{projects}/{escape.file_name(project, 120) if is_taken else name}"


def look() -> View:
    """For reading. The index is opened read-only, and closes with the view."""
    return View(NoteIndex(host_path("index.db"), readonly=True))


def reindex(index: NoteIndex, afresh: bool = False) -> View:
    """Make the index show the queue: its changes, and no trace of any that have left it."""
    index.set_meta("overlaying", "")  # takes the index's lock, so that the last writer saw it all
    view = View(index, afresh)
    for path in {*view.indexed_paths, *view.changed}:
        text = view.read(path)
        if text is None:
            index.remove(path)
        else:
            index.update(path, text)
    index.set_meta(_OVERLAY, view.to_text())
    guards.save(index.guards())  # while we hold the lock
    index.commit()
    return view


def _empty() -> _Overlay:
    return _Overlay({}, {}, {}, {})


def _still_holds(overlay: _Overlay) -> bool:
    queued = [name.rpartition(".")[0] for name in queue.names(queue.WAITING, queue.SENT)]
    return list(overlay.laid) == queued[: len(overlay.laid)] and all(
        versions.version_of(_replicated(path) or "") == base for path, base in overlay.bases.items()
    )


def _replicated(path: str) -> str | None:
    file = host_path("replica", vault_paths.checked(path))
    is_link = os.path.realpath(file) != os.path.join(os.path.realpath(host_path("replica")), path)
    data = None if is_link or os.path.isdir(file) else files.read_bytes(file)
    return None if data is None else data.decode(errors="replace")
