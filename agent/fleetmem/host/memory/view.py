"""The vault as this host knows it: the replica, with the queued changes laid over it."""

from __future__ import annotations

import json
import os

from fleetmem.core import files, vault_paths
from fleetmem.core.home import host_path
from fleetmem.core.index import NoteIndex
from fleetmem.core.memory import places, versions
from fleetmem.core.memory.change import Change, Receipt, Refused
from fleetmem.core.project import display_name
from fleetmem.host.memory import queue


class View:
    """One moment's view: make a new one to see later changes. It never uses the network."""

    def __init__(self, index: NoteIndex) -> None:
        self._index = index
        self._welcome = files.read_record(host_path("last-sync.json")).get("welcome") or {}
        self._folders: dict[str, str] = {}
        self.changed: dict[str, str] = {}
        self.receipts: dict[str, Receipt] = {}
        for entry in queue.entries(queue.WAITING, queue.SENT):
            try:
                receipt = self._lay(entry.change, was_sent=entry.state == queue.SENT)
            except Refused as refusal:
                receipt = Receipt.of_refusal(refusal)
            self.receipts[entry.change.id] = receipt

    def read(self, path: str) -> str | None:
        return self.changed[path] if path in self.changed else _replicated(path)

    def paths(self) -> list[str]:
        return sorted(self._index.paths() | self.changed.keys())

    def names_in(self, folder: str) -> list[str]:
        own = [p.rpartition("/")[2] for p in self.changed if p.rpartition("/")[0] == folder]
        return files.list_folder(host_path("replica", folder)) + own

    def project_folder(self, project: str) -> str:
        if project not in self._folders:
            self._folders[project] = self._index.project_folder(project) or self._guess(project)
        return self._folders[project]

    def note_of_item(self, item_id: str) -> str | None:
        marked = (path for path, text in self.changed.items() if f" ^{item_id}" in text)
        item = self._index.item(item_id)
        return next(marked, None) or (item.path if item else self._search_replica(item_id))

    def _lay(self, change: Change, was_sent: bool) -> Receipt:
        from fleetmem.core.memory import edits

        path = places.path_of(change, self)
        text = self.read(path)
        for consequence in edits.consequences(change, text):
            self._lay(consequence, was_sent)
        host = self._welcome.get("host") or os.uname().nodename.partition(".")[0]
        edited = edits.apply(change, path, text, edits.Origin(host))
        # A sync may have brought a sent change back already.
        added = versions.added_lines(text or "", edited.text)
        if not (was_sent and added and versions.line_counts(text or "").keys() >= set(added)):
            self.changed[path] = edited.text
        return Receipt("queued", path, edited.id, versions.version_of(edited.text))

    def _search_replica(self, item_id: str) -> str | None:
        """The index no longer has an item that a queued change forgets."""
        from fleetmem.core.memory import items

        for path in json.loads(self._index.get_meta("overlaid") or "[]"):
            if any(item.id == item_id for item in items.parse(path, self.read(path) or "", "any")):
                return str(path)
        return None

    def _guess(self, project: str) -> str:
        """A folder to use until the aggregator's choice arrives with the project's index.md."""
        from fleetmem.core.notes import escape, properties

        projects = vault_paths.Layout(self._welcome.get("subfolder", "")).projects
        names = self.names_in(projects)
        for name in names:
            memory = _replicated(f"{projects}/{name}/memory.md") or ""
            if properties.read(memory).get("project_id") == project:
                return f"{projects}/{name}"
        name = escape.file_name(display_name(project))
        is_taken = name in names or f"{projects}/{name}" in self._folders.values()
        return f"{projects}/{escape.file_name(project, 120) if is_taken else name}"


def index_path() -> str:
    return host_path("index.db")


def look() -> View:
    """For reading. The index is opened read-only, and closes with the view."""
    return View(NoteIndex(index_path(), readonly=True))


def reindex(index: NoteIndex) -> View:
    """Make the index show the queue: its changes, and no trace of any that have left it."""
    index.set_meta("overlaying", "")  # takes the index's lock, so that the last writer saw it all
    view = View(index)
    for path in {*json.loads(index.get_meta("overlaid") or "[]"), *view.changed}:
        text = view.read(path)
        if text is None:
            index.remove(path)
        else:
            index.update(path, text)
    index.set_meta("overlaid", json.dumps(sorted(view.changed)))
    index.commit()
    return view


def _replicated(path: str) -> str | None:
    file = host_path("replica", vault_paths.checked(path))
    data = None if os.path.isdir(file) else files.read_bytes(file)
    return None if data is None else vault_paths.decode(data)
