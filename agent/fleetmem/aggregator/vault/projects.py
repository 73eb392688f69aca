"""Each project's folder, which is chosen once."""

from __future__ import annotations

import os

from fleetmem.aggregator.store import Store
from fleetmem.aggregator.vault import note_ids, subjects
from fleetmem.aggregator.vault.disk import Vault
from fleetmem.core import digests
from fleetmem.core.notes import escape
from fleetmem.core.project import display_name

INDEX = "index.md"


class Projects:
    def __init__(self, store: Store, vault: Vault) -> None:
        self._store, self._vault = store, vault

    def folders(self) -> dict[str, str]:
        """By project id."""
        return dict(map(tuple, self._store.rows("SELECT id, folder FROM projects ORDER BY folder")))

    def folder_of(self, project: str) -> str | None:
        folder: str | None = self._store.value("SELECT folder FROM projects WHERE id = ?", project)
        return folder

    def name_of(self, project: str) -> str:
        return os.path.basename(self.folder_of(project) or "") or display_name(project)

    def matching(self, typed: str) -> list[str]:
        """The project with this id, or else those with this folder, or else with this name."""
        folders, wanted = self.folders(), typed.strip("/").casefold()
        in_store = self._store.column("SELECT DISTINCT project FROM sessions WHERE project != ''")
        known = sorted({*folders, *in_store})
        by_folder = [
            project
            for project, folder in folders.items()
            if wanted in (folder.casefold(), os.path.basename(folder).casefold())
        ]
        by_name = [project for project in known if display_name(project).casefold() == wanted]
        return [typed] if typed in known else by_folder or by_name

    def assign(self, project: str) -> str:
        """The project's folder. A name that is taken, by the user too, gets a suffix."""
        with self._store.transaction():
            folder = self.folder_of(project)
            if folder is None:
                folder = self._free_folder(project)
                self._store.execute("INSERT INTO projects VALUES (?, ?)", project, folder)
        return folder

    def drop(self, project: str) -> None:
        self._store.execute("DELETE FROM projects WHERE id = ?", project)

    def _free_folder(self, project: str) -> str:
        top, name = self._vault.layout.projects, escape.file_name(display_name(project), 72)
        digest, index_id = digests.of_value(project), note_ids.of(subjects.project(project), 1)
        candidates = [f"{top}/{name}", *(f"{top}/{name}-{digest[:size]}" for size in (4, 8, 32))]
        for folder in candidates:
            if note_ids.holds(self._vault, f"{folder}/{INDEX}", index_id):
                return folder  # made under an earlier store
        taken = {f"{top}/{entry}".casefold() for entry in self._vault.names_in(top)}
        taken |= {folder.casefold() for folder in self.folders().values()}
        return next((free for free in candidates if free.casefold() not in taken), candidates[-1])
