"""What this host knows of the folders that agents worked in. It never leaves this host.

It outlasts the folders and the agents' files, so it is no part of the state.
"""

from __future__ import annotations

import os
from functools import cache, cached_property
from typing import TypedDict

from fleetmem.core import files
from fleetmem.core.home import host_path
from fleetmem.core.project import display_name, identify, ids, layouts, remotes
from fleetmem.core.project.checkout import find_checkout
from fleetmem.core.project.missing import Finder, Found
from fleetmem.core.project.surroundings import Past, Surroundings

_NO_BRANCH = "HEAD"  # which agents also record outside any repository
_MOST_BRANCHES = 200  # of one folder


class _Record(TypedDict):
    past: dict[str, Past]  # by real path
    guesses: dict[str, str]  # by id: the missing folder whose path gave it


class Folders:
    def __init__(self, isolate_worktrees: bool) -> None:
        self._isolate = isolate_worktrees
        self._path = host_path("folders-isolated.json" if isolate_worktrees else "folders.json")
        self._existing: dict[str, str | None] = {}  # the project of each; None if it is gone
        self._found: dict[tuple[str, str], Found] = {}
        self._is_unsaved = False
        # Many sessions begin in the same folder, and each of these looks at every part of its path.
        self._real_path, self._identify = cache(ids.real_path), cache(identify)

    def project_of(self, cwd: str, remote: str | None = None) -> str:
        if existing := self._look_at(cwd):
            return existing
        if not os.path.isabs(cwd):  # so nothing is around it
            return self.own_project(cwd, remote)
        found = self._find(cwd, _usable(remote))
        if found.guessed_from:
            self._add_guess(found.guessed_from)
        if found.read_from:
            self._look_at(found.read_from)  # for when that is gone as well
        return found.project

    def former_project(self, cwd: str, remote: str | None = None) -> str | None:
        """The id that a missing folder's path gives, where that is not its project."""
        if self._look_at(cwd):
            return None
        alone = self._identify(cwd)
        return None if alone == self.project_of(cwd, remote) else alone

    def own_project(self, cwd: str, remote: str | None) -> str:
        """By the folder and its remote alone, which no later knowledge changes."""
        existing = self._look_at(cwd)
        return existing or self._identify(cwd, remote=remote, isolate_worktrees=self._isolate)

    def note(self, cwd: str, remote: str | None, branch: str | None) -> None:
        """Learn from a session that began there."""
        if not os.path.isabs(cwd):
            return
        folder, is_gone = self._real_path(cwd), not self._look_at(cwd)
        past = self._record["past"].get(folder, {})
        branches = past.get("branches", [])
        if branch and branch not in (_NO_BRANCH, *branches) and len(branches) < _MOST_BRANCHES:
            self._update(folder, {"branches": [*branches, branch]})
        if is_gone and "seen" not in past:
            self._add_guess(folder)  # an earlier release would have
        if is_gone and (url := _usable(remote)):
            self._tell(folder, ids.of_root(folder, url))

    def note_filed(self, cwd: str, project: str, branch: str | None) -> None:
        """Learn from a session in the store, whose file may be gone. `cwd` is redacted."""
        self.note(cwd, None, branch)
        if not os.path.isabs(cwd) or project in self._record["guesses"]:
            return
        folder = self._real_path(cwd)
        alone = ids.of_root(folder)
        if project == alone and self._is_back(folder, branch):
            self._add_guess(folder)
        # Not a tag, nor an id that `isolate_worktrees` gave.
        is_repository = display_name(project) != project and project[-16:] != alone[-16:]
        if is_repository and not self._look_at(cwd) and project != self._project_of_home:
            self._tell(folder, project)

    def guessed_from(self, project: str) -> str | None:
        """The missing folder whose path gave this id."""
        return self._record["guesses"].get(project)

    def paths(self) -> list[str]:
        return [*self._record["past"], *self._record["guesses"].values()]

    def save(self) -> None:
        if self._is_unsaved:
            files.write_record(self._path, dict(self._record))
            self._is_unsaved = False

    def _find(self, cwd: str, url: str) -> Found:
        if (cwd, url) not in self._found:
            self._found[cwd, url] = self._finder.find(self._real_path(cwd), url)
        return self._found[cwd, url]

    def _look_at(self, cwd: str) -> str | None:
        """The project of a folder that exists."""
        if cwd not in self._existing:
            self._existing[cwd] = self._see(self._real_path(cwd)) if os.path.isdir(cwd) else None
        return self._existing[cwd]

    def _see(self, folder: str) -> str:
        project, checkout = ids.of_existing(folder, self._isolate), find_checkout(folder)
        if checkout is None or layouts.is_home_or_above(checkout.top, self._around.home):
            self._update(folder, {"seen": project, "is_checkout": False})
        else:
            tops = [checkout.top] if self._isolate else [checkout.top, checkout.shared_root]
            for each in (folder, *tops):
                self._update(each, {"seen": project, "is_checkout": True})
        if self._record["guesses"].pop(project, None):  # it is back, and the guess was right
            self._is_unsaved = True
        return project

    def _is_back(self, folder: str, branch: str | None) -> bool:
        """Had it been there, a folder with a branch would have given its root's id, not its own."""
        is_checkout = self._look_at(folder) and self._record["past"][folder]["is_checkout"]
        checkout = find_checkout(folder) if is_checkout else None
        return bool(checkout and checkout.shared_root != folder and branch and branch != _NO_BRANCH)

    def _tell(self, folder: str, project: str) -> None:
        """Also of the repository that it was in, where its path shows which that is."""
        roots, place = [folder], folder
        while not (os.path.isdir(place) or layouts.is_home_or_above(place, self._around.home)):
            roots += (each.main for each in layouts.of_worktree(place) if _is_sure_main(each))
            if len(roots) == 1 and ids.slug(os.path.basename(place)) == display_name(project):
                roots.append(place)
            place = os.path.dirname(place)
        for root in roots:
            told = self._record["past"].get(root, {}).get("told", [])
            if project not in told:
                self._update(root, {"told": [*told, project]})

    def _add_guess(self, folder: str) -> None:
        project = ids.of_root(folder)
        if project not in self._record["guesses"]:
            self._record["guesses"][project] = folder
            self._is_unsaved = True

    def _update(self, folder: str, news: Past) -> None:
        known = self._record["past"].get(folder, {})
        if (merged := known | news) != known:
            self._record["past"][folder] = merged
            self._around.read_again(folder)
            self._found, self._is_unsaved = {}, True

    @cached_property
    def _around(self) -> Surroundings:
        return Surroundings(self._record["past"])

    @cached_property
    def _finder(self) -> Finder:
        return Finder(self._around, self._isolate)

    @cached_property
    def _project_of_home(self) -> str:
        return identify(self._around.home)

    @cached_property
    def _record(self) -> _Record:
        saved = files.read_record(self._path)
        return _Record(past=saved.get("past", {}), guesses=saved.get("guesses", {}))


def _is_sure_main(layout: layouts.Layout) -> bool:
    return layout.is_sure and not layout.name


def _usable(remote: str | None) -> str:
    """Empty unless it names a repository."""
    url = (remote or "").strip()
    return url if url and any(map(str.isalnum, remotes.repository_name(url))) else ""
