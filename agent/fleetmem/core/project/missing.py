"""Finds the project of a folder that is gone, by what is left around it and what was known."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from typing import NamedTuple, TypedDict

from fleetmem.core.project import ids, layouts, traces
from fleetmem.core.project.checkout import Checkout, find_checkout, read_text
from fleetmem.core.project.origin import origin_url

_MOUNT_TABLE = "/etc/fstab"
_MOST_SIBLINGS = 500


class Past(TypedDict, total=False):
    """What a host remembers of a folder."""

    seen: str  # its project, when it last existed
    is_checkout: bool  # whether it was then in a checkout
    told: list[str]  # the projects of sessions begun there, as by a remote that an agent recorded
    branches: list[str]  # of those sessions


class Found(NamedTuple):
    project: str
    guessed_from: str | None = None  # a missing folder, if its path is all that gave the id


class Finder:
    """It looks at the disk once, so make a new one to see later changes. All paths are real."""

    def __init__(self, past: Mapping[str, Past], isolate_worktrees: bool) -> None:
        self._past, self._isolate = past, isolate_worktrees
        self._home = ids.real_path(os.path.expanduser("~"))
        self._checkout_at = cache(self._find_checkout)
        self._checkouts_in = cache(self._list_checkouts)
        self._worktrees, self._branches = cache(traces.worktrees), cache(traces.branches)

    def find(self, folder: str, url: str = "", asked: tuple[str, ...] = ()) -> Found:
        """`url` is a recorded remote. `asked` has the worktrees that led here."""
        if os.path.isdir(folder):
            return Found(ids.of_existing(folder, self._isolate))
        if url and not self._isolate:
            return Found(ids.of_root(folder, url))
        root, gone = folder, _missing_part(folder)
        for place in gone:
            is_around = place == folder or self._was_checkout(place)
            if is_around and (known := self._known_project(place)):
                return Found(known)
            main = self._main_of(place, self._past_branches(folder, place), gone[-1])
            if main and main not in (*asked, folder):
                if not self._isolate:
                    return self.find(main, asked=(*asked, folder))
                checkout = self._checkout_at(main)
                return self._at_root(place, url or (origin_url(checkout) if checkout else ""))
            root = place if is_around else root
        if gone and self._was_part_of_checkout(folder, os.path.dirname(gone[-1])):
            return self.find(os.path.dirname(gone[-1]))
        return self._at_root(root, url)

    def _at_root(self, root: str, url: str) -> Found:
        return Found(ids.of_root(root, url, self._isolate), None if url else root)

    def _known_project(self, folder: str) -> str | None:
        """A path that two repositories have had in turn says nothing."""
        past = self._past.get(folder, {})
        told = past.get("told", [])
        return past.get("seen") or (told[0] if len(told) == 1 and not self._isolate else None)

    def _was_part_of_checkout(self, folder: str, existing: str) -> bool:
        """As against a submodule, another clone or another disk, inside that checkout."""
        checkout = self._checkout_at(existing)
        if checkout is None:
            return False
        apart = (p for p in self._mount_points if not layouts.is_within(checkout.top, p))
        if any(layouts.is_within(folder, p) for p in (*apart, *traces.submodules(checkout))):
            return False
        branches = self._past_branches(folder)
        is_foreign = branches and branches.isdisjoint(self._branches_of(checkout.top))
        return not (is_foreign and traces.ignores(checkout, folder))

    def _main_of(self, folder: str, branches: set[str], outermost: str) -> str | None:
        """The repository of which this was a worktree."""
        beside = os.path.dirname(outermost)
        nearby = [*self._checkouts_in(beside), *self._checkouts_in(os.path.dirname(beside))]
        checkouts = dict.fromkeys([*nearby, *self._known_checkouts])
        for checkout in checkouts:
            if folder in self._worktrees(checkout):
                return checkout.top
        for layout in layouts.of_worktree(folder):
            if main := self._by_layout(layout):
                return main
        repositories = {*(checkout.top for checkout in checkouts), *self._gone_checkouts}
        return self._sole(
            repository
            for branch in filter(layouts.is_telling, branches)
            for repository in repositories
            if self._is_worktree_for(folder, repository, branch)
            and not self._gives_way(repository, folder, branch)
        )

    def _by_layout(self, layout: layouts.Layout) -> str | None:
        main = layout.main
        if layout.name is None:
            is_gone = not (os.path.lexists(main) or layouts.is_home_or_above(main, self._home))
            is_likely = is_gone and (layout.is_sure or self._was_checkout(main))
            return main if is_likely or self._checkout_at(main) else None
        if self._checkout_at(os.path.dirname(main)) or self._was_checkout(os.path.dirname(main)):
            return None  # these are that repository's own worktrees, and folders in them
        known = {*(checkout.top for checkout in self._known_checkouts), *self._gone_checkouts}
        named = [each for each in known if os.path.basename(each) == layout.name]
        if named:
            return self._sole(named)
        stand_in = f"{main}/{layout.name}/{layout.name}"  # which fits the layout in its turn
        return stand_in if layout.is_sure and not os.path.lexists(stand_in) else None

    def _is_worktree_for(self, folder: str, repository: str, branch: str) -> bool:
        """It takes two of three signs: either name in the folder's, and the branch itself."""
        if layouts.is_within(folder, repository) or layouts.is_within(repository, folder):
            return False
        by_repository = layouts.is_named_after_repository(folder, repository)
        by_branch = layouts.is_named_after_branch(folder, branch)
        if by_repository and by_branch and os.path.dirname(folder) == os.path.dirname(repository):
            return True
        return (by_repository or by_branch) and branch in self._branches_of(repository)

    def _gives_way(self, folder: str, other: str, branch: str) -> bool:
        """Two missing folders may each look like the other's worktree. Only one can be."""
        is_unplaced = not (os.path.isdir(folder) or self._known_project(folder))
        return is_unplaced and other < folder and self._is_worktree_for(folder, other, branch)

    def _sole(self, repositories: Iterable[str]) -> str | None:
        """One of them, if they are all of one project."""
        by_project = {
            ids.of_existing(each, isolate_worktrees=False)
            if os.path.isdir(each)
            else self._known_project(each) or each: each
            for each in sorted(set(repositories))
        }
        return by_project.popitem()[1] if len(by_project) == 1 else None

    def _was_checkout(self, folder: str) -> bool:
        past = self._past.get(folder, {})
        if "seen" in past:
            return past.get("is_checkout", False)
        if layouts.is_home_or_above(folder, self._home):
            return False
        return bool(past.get("told") or (past.get("branches") and not self._is_home_in_git(folder)))

    def _is_home_in_git(self, folder: str) -> bool:
        """Then a session has a branch in any folder."""
        if layouts.is_within(folder, self._home) and find_checkout(self._home):
            return True
        homes = (up for up in _upwards(folder) if layouts.is_home_or_above(up, self._home))
        return bool(self._past_branches(*homes))

    def _past_branches(self, *folders: str) -> set[str]:
        return {name for each in folders for name in self._past.get(each, {}).get("branches", ())}

    def _branches_of(self, repository: str) -> set[str]:
        checkout = self._checkout_at(repository)
        return self._past_branches(repository).union(self._branches(checkout) if checkout else ())

    def _find_checkout(self, folder: str) -> Checkout | None:
        checkout = find_checkout(folder) if os.path.isdir(folder) else None
        is_home = checkout and layouts.is_home_or_above(checkout.top, self._home)
        return None if is_home else checkout

    def _list_checkouts(self, folder: str) -> list[Checkout]:
        """The one that it is in, and those directly in it."""
        inside = traces.paths_in(folder)[:_MOST_SIBLINGS]
        tops = [ids.real_path(each) for each in inside if os.path.lexists(f"{each}/.git")]
        return list(filter(None, map(self._checkout_at, [folder, *tops])))

    @cached_property
    def _known_checkouts(self) -> list[Checkout]:
        folders = (folder for folder, past in self._past.items() if past.get("is_checkout"))
        return list(dict.fromkeys(filter(None, map(self._checkout_at, folders))))

    @cached_property
    def _gone_checkouts(self) -> list[str]:
        """Main ones, as far as can be told."""
        return [
            folder
            for folder in filter(self._was_checkout, self._past)
            if not (os.path.isdir(folder) or layouts.of_worktree(folder))
            and not any(map(self._was_checkout, _upwards(os.path.dirname(folder))))
        ]

    @cached_property
    def _mount_points(self) -> list[str]:
        rows = (line.split() for line in read_text(_MOUNT_TABLE).splitlines())
        points = (row[1] for row in rows if len(row) > 2 and not row[0].startswith("#"))
        return [point.replace("\\040", " ").rstrip("/") for point in points]


def _upwards(folder: str) -> Iterator[str]:
    yield folder
    while folder != (folder := os.path.dirname(folder)):
        yield folder


def _missing_part(folder: str) -> list[str]:
    """It and the folders above it, up to the first that exists."""
    return [each for each in _upwards(folder) if not os.path.isdir(each)]
