"""Decides the project of a folder that is gone. In doubt it joins nothing.

The first of these that fits decides:

- the remote that the agent recorded;
- what this host saw there before, or in a checkout around it;
- Git's record of the worktree;
- a worktree's usual place (`layouts`);
- two of: the repository's name in the folder's, the branch's name in it, the branch in the
  repository;
- the checkout around it, unless it was a submodule, another clone or another disk.

Otherwise the project is a guess from the path, which a later sync may correct.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

from fleetmem.core.project import ids, layouts, traces
from fleetmem.core.project.origin import origin_url
from fleetmem.core.project.surroundings import Repositories, Surroundings, upwards


class Found(NamedTuple):
    project: str
    guessed_from: str | None = None  # a missing folder, if its path is all that gave the id
    read_from: str | None = None  # the existing folder that gave it


class Finder:
    def __init__(self, around: Surroundings, isolate_worktrees: bool) -> None:
        self._around, self._isolate = around, isolate_worktrees
        self._of_existing = cache(ids.of_existing)

    def find(self, folder: str, url: str = "", asked: tuple[str, ...] = ()) -> Found:
        """`folder` is a real path, and `url` a recorded remote. `asked` has what led here."""
        gone = [each for each in upwards(folder) if not os.path.isdir(each)]
        if not gone:
            return Found(self._of_existing(folder, self._isolate), read_from=folder)
        if url and not self._isolate:
            return Found(ids.of_root(folder, url))
        root, existing = folder, os.path.dirname(gone[-1])
        for place in gone:
            speaks_for_it = place == folder or self._around.was_checkout(place)
            if speaks_for_it and (known := self._known_project(place)):
                return Found(known)
            main = self._main_of(place, self._around.past_branches(folder, place), existing)
            if main and self._isolate:
                checkout = self._around.checkout_at(main)
                return self._at_root(place, url or (origin_url(checkout) if checkout else ""))
            if main and main not in (*asked, folder):
                return self.find(main, asked=(*asked, folder))
            root = place if speaks_for_it else root
        if self._was_part_of_checkout(folder, existing):
            return self.find(existing)
        return self._at_root(root, url)

    def _at_root(self, root: str, url: str) -> Found:
        return Found(ids.of_root(root, url, self._isolate), None if url else root)

    def _known_project(self, folder: str) -> str | None:
        """A path that two repositories have had in turn says nothing."""
        past = self._around.past.get(folder, {})
        told = past.get("told", [])
        told = [each for each in told if ids.display_name(each) != ids.UNNAMED] or told
        return past.get("seen") or (told[0] if len(told) == 1 and not self._isolate else None)

    def _was_part_of_checkout(self, folder: str, existing: str) -> bool:
        """As against a submodule, another clone or another disk, inside that checkout."""
        around = self._around
        checkout = around.checkout_at(existing)
        if checkout is None:
            return False
        disks = (each for each in around.mount_points if not layouts.is_within(checkout.top, each))
        if any(layouts.is_within(folder, each) for each in (*disks, *traces.submodules(checkout))):
            return False
        known = [around.has_branch(checkout.top, each) for each in around.past_branches(folder)]
        return not known or any(known) or not traces.ignores(checkout, folder)

    def _main_of(self, folder: str, branches: set[str], existing: str) -> str | None:
        """The repository of which this was a worktree."""
        nearby = [
            self._around.repositories_in(each) for each in (existing, os.path.dirname(existing))
        ]
        for group in (*nearby, self._around.known()):
            if folder in group.by_worktree:
                return group.by_worktree[folder]
        for layout in layouts.of_worktree(folder):
            if main := self._by_layout(layout):
                return main
        telling = filter(layouts.is_telling, branches)
        return self._sole(main for each in telling for main in self._by_signs(folder, each, nearby))

    def _by_layout(self, layout: layouts.Layout) -> str | None:
        around, main = self._around, layout.main
        if layout.name is None:
            is_gone = not (os.path.lexists(main) or layouts.is_home_or_above(main, around.home))
            is_likely = is_gone and (layout.is_sure or around.was_checkout(main))
            return main if is_likely or around.checkout_at(main) else None
        if around.checkout_at(os.path.dirname(main)) or around.was_checkout(os.path.dirname(main)):
            return None  # these are that repository's own worktrees, and folders in them
        alike = around.known().by_name[ids.slug(layout.name)]
        if named := [r for r in alike if os.path.basename(r) == layout.name and around.is_main(r)]:
            return self._sole(named)
        stand_in = f"{main}/{layout.name}/{layout.name}"  # which fits the layout in its turn
        return stand_in if layout.is_sure and not os.path.lexists(stand_in) else None

    def _by_signs(self, folder: str, branch: str, nearby: list[Repositories]) -> Iterator[str]:
        around, by_branch = self._around, layouts.is_named_after_branch(folder, branch)
        found = around.with_branch(branch, nearby) if by_branch else set()
        for group, name in product((*nearby, around.known()), layouts.repository_names(folder)):
            alike = group.by_name[name]  # which may be thousands of a harness's scratch folders
            found |= alike if by_branch else alike & around.worked_on[branch]
            found |= alike & group.checkouts.keys()
        for repository in found:
            if self._has_signs(folder, repository, branch) and around.is_main(repository):
                # Two missing folders may each look like the other's worktree. Only one can be.
                is_unplaced = not (os.path.isdir(repository) or self._known_project(repository))
                is_rival = is_unplaced and self._has_signs(repository, folder, branch)
                if not is_rival or repository < folder:
                    yield repository

    def _has_signs(self, folder: str, repository: str, branch: str) -> bool:
        """Two of three: either name in the folder's own, and the branch in the repository."""
        if layouts.is_within(folder, repository) or layouts.is_within(repository, folder):
            return False
        by_repository = ids.slug(os.path.basename(repository)) in layouts.repository_names(folder)
        by_branch = layouts.is_named_after_branch(folder, branch)
        if by_repository and by_branch and os.path.dirname(folder) == os.path.dirname(repository):
            return True
        return (by_repository or by_branch) and self._around.has_branch(repository, branch)

    def _sole(self, repositories: Iterable[str]) -> str | None:
        """One of them, if they are all of one project."""
        by_project = {self._project_at(each): each for each in sorted(repositories)}
        return by_project.popitem()[1] if len(by_project) == 1 else None

    def _project_at(self, repository: str) -> str:
        if os.path.isdir(repository):
            return self._of_existing(repository, False)
        return self._known_project(repository) or ids.of_root(repository)
