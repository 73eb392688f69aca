"""The repositories that a missing folder may have belonged to: on the disk, or remembered."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from typing import TypedDict

from fleetmem.core.project import ids, layouts, traces
from fleetmem.core.project.checkout import Checkout, find_checkout, read_text

_MOUNT_TABLE = "/etc/fstab"
_MOST_SIBLINGS = 500


class Past(TypedDict, total=False):
    """What a host remembers of a folder."""

    seen: str  # its project, when it last existed
    is_checkout: bool  # whether it was then in a checkout
    told: list[str]  # the projects of sessions begun there, as by a remote that an agent recorded
    branches: list[str]  # of those sessions


class Repositories:
    """Some of them, by each thing that may lead to one."""

    def __init__(self, checkouts: Iterable[Checkout] = ()) -> None:
        self.by_name: defaultdict[str, set[str]] = defaultdict(set)  # the slug of its folder's
        self.by_worktree: dict[str, str] = {}  # as Git has recorded it
        self.checkouts: dict[str, Checkout] = {}  # those that exist, by their top
        for checkout in checkouts:
            self.add(checkout.top, checkout)

    def add(self, top: str, checkout: Checkout | None) -> None:
        self.by_name[ids.slug(os.path.basename(top))].add(top)
        if checkout and top not in self.checkouts:
            self.checkouts[top] = checkout
            self.by_worktree.update(dict.fromkeys(traces.worktrees(checkout), top))


class Surroundings:
    """It looks at each place on the disk once. All paths are real."""

    def __init__(self, past: Mapping[str, Past]) -> None:
        self.past = past
        self.home = ids.real_path(os.path.expanduser("~"))
        self.checkout_at = cache(self._find_checkout)
        self.repositories_in = cache(self._list_repositories)
        self._branches_in_git = cache(traces.branches)
        self._known = Repositories()
        self.worked_on: defaultdict[str, set[str]] = defaultdict(set)  # `known` ones, by branch
        self._unread = set(past)

    def read_again(self, folder: str) -> None:
        """More is known of its past."""
        self._unread.add(folder)

    def known(self) -> Repositories:
        """Those that agents worked in. One that is gone may have been a subfolder or worktree."""
        while self._unread:
            folder = self._unread.pop()
            checkout = self.checkout_at(folder) if self.past[folder].get("is_checkout") else None
            if checkout or (self.was_checkout(folder) and not os.path.isdir(folder)):
                top = checkout.top if checkout else folder
                self._known.add(top, checkout)
                for branch in self.past_branches(folder):
                    self.worked_on[branch].add(top)
        return self._known

    def with_branch(self, branch: str, nearby: Iterable[Repositories]) -> set[str]:
        checkouts = (c for group in (self.known(), *nearby) for c in group.checkouts.values())
        having = {each.top for each in checkouts if branch in self._branches_in_git(each)}
        return having | self.worked_on[branch]

    def has_branch(self, repository: str, branch: str) -> bool:
        checkout = self.checkout_at(repository)
        in_git = self._branches_in_git(checkout) if checkout else ()
        return branch in in_git or branch in self.past_branches(repository)

    def past_branches(self, *folders: str) -> set[str]:
        return {name for each in folders for name in self.past.get(each, {}).get("branches", ())}

    def was_checkout(self, folder: str) -> bool:
        """Or in one."""
        past = self.past.get(folder, {})
        if "seen" in past:
            return past.get("is_checkout", False)
        if not past or layouts.is_home_or_above(folder, self.home):
            return False
        return bool(past.get("told") or self.past_branches(folder) - self._branches_of_home(folder))

    def is_main(self, repository: str) -> bool:
        """Of one that is gone: whether nothing shows that it was part of another."""
        if os.path.isdir(repository):
            return True
        above = upwards(os.path.dirname(repository))
        return not (layouts.of_worktree(repository) or any(map(self.was_checkout, above)))

    @cached_property
    def mount_points(self) -> list[str]:
        """Also of disks that are not mounted now."""
        rows = (line.split() for line in read_text(_MOUNT_TABLE).splitlines())
        points = (row[1] for row in rows if len(row) > 2 and not row[0].startswith("#"))
        return [point.replace("\\040", " ").rstrip("/") for point in points]

    def _branches_of_home(self, folder: str) -> set[str]:
        """Where the home is a repository, a session has a branch in any folder."""
        worked_in = filter(self.past.__contains__, upwards(folder))
        homes = (each for each in worked_in if layouts.is_home_or_above(each, self.home))
        dotfiles = self._dotfiles if layouts.is_within(folder, self.home) else None
        return self.past_branches(*homes).union(self._branches_in_git(dotfiles) if dotfiles else ())

    @cached_property
    def _dotfiles(self) -> Checkout | None:
        return find_checkout(self.home)

    def _find_checkout(self, folder: str) -> Checkout | None:
        checkout = find_checkout(folder) if os.path.isdir(folder) else None
        is_home = checkout and layouts.is_home_or_above(checkout.top, self.home)
        return None if is_home else checkout

    def _list_repositories(self, folder: str) -> Repositories:
        """The one that it is in, and those directly in it."""
        inside = traces.paths_in(folder)[:_MOST_SIBLINGS]
        tops = [ids.real_path(each) for each in inside if os.path.lexists(f"{each}/.git")]
        return Repositories(filter(None, map(self.checkout_at, [folder, *tops])))


def upwards(folder: str) -> Iterator[str]:
    yield folder
    while folder != (folder := os.path.dirname(folder)):
        yield folder
