"""Where people and tools put worktrees, as far as a path shows it. Everything here is pure."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from fleetmem.core.project.ids import slug


class Layout(NamedTuple):
    """What a worktree's path says of its repository."""

    main: str  # its main checkout; with `name`, the folder that holds the worktrees
    name: str | None  # of the repository, where the worktree is kept away from it
    is_sure: bool  # nothing else is laid out so, even if no such repository is known


# Each matches the top of a worktree, and says whether it is sure.
_LAYOUTS = (
    (r"(?P<main>.*/\.codex/worktrees)/[^/]+/(?P<name>[^/]+)", True),
    (
        r"(?P<main>.*/(?:\.cursor/worktrees|conductor/workspaces|\.claude-worktrees))"
        r"/(?P<name>[^/]+)/[^/]+",
        True,
    ),
    (r"(?P<main>.+)/(?:\.claude/worktrees|\.conductor)/[^/]+", True),
    (r"(?P<main>.*[^/])\.worktrees/[^/]+", True),
    (r"(?P<main>.+)/(?:\.[\w-]+/worktrees|\.?worktrees?|\.trees|\.wt)/[^/]+", False),
    (r"(?P<main>.*[^/_.-])[-_.]+(?:worktrees?|trees|wt)/[^/]+", False),
    (r"(?P<main>.*/\.?worktrees)/(?P<name>[^/]+)/[^/]+", False),
)
_SIGNS = ("tree", "conductor", "wt")  # each layout has one, and most paths have none
_COMMON_BRANCHES = ("main", "master", "trunk", "develop", "development", "dev", "staging", "next")
_HOME = r"/|/root|(?:/var|/usr)?/(?:home|Users)(?:/[^/]+)?"


def of_worktree(folder: str) -> list[Layout]:
    if not any(sign in folder for sign in _SIGNS):
        return []
    matches = ((re.fullmatch(pattern, folder), is_sure) for pattern, is_sure in _LAYOUTS)
    return [Layout(m["main"], m.groupdict().get("name"), is_sure) for m, is_sure in matches if m]


def is_telling(branch: str) -> bool:
    """Whether two unrelated repositories are unlikely both to have it."""
    return branch not in _COMMON_BRANCHES


def repository_names(folder: str) -> list[str]:
    """The slugs that its name begins with: `app` and `app_login`, for `app-login`."""
    words = slug(os.path.basename(folder)).split("_")
    return ["_".join(words[:end]) for end in range(1, len(words) + 1) if words[0]]


def is_named_after_branch(folder: str, branch: str) -> bool:
    wanted = slug(branch.rpartition("/")[2])
    return bool(wanted) and f"_{slug(os.path.basename(folder))}".endswith(f"_{wanted}")


def is_home_or_above(folder: str, home: str) -> bool:
    """A repository there keeps someone's settings, and not the projects below it."""
    return is_within(home, folder) or bool(re.fullmatch(_HOME, folder))


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")
