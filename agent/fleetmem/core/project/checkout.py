"""Finds a folder's Git repository from its files, which is faster than git and needs none."""

from __future__ import annotations

import os
from typing import NamedTuple

_LARGEST_FILE = 4 << 20


class Checkout(NamedTuple):
    top: str  # of this working tree
    git_dir: str
    common_dir: str  # what all worktrees of the repository share

    @property
    def shared_root(self) -> str:
        """The main checkout of a worktree. A submodule is a root of its own."""
        parent, name = os.path.split(self.common_dir)
        return parent if name == ".git" and ".git" not in parent.split(os.sep) else self.top


def find_checkout(folder: str) -> Checkout | None:
    """`folder` must be a real path."""
    while True:
        git_dir = os.path.join(folder, ".git")
        pointer = read_text(git_dir)
        try:
            if pointer.startswith("gitdir:"):
                git_dir = os.path.join(folder, pointer.removeprefix("gitdir:").strip())
            if os.path.lexists(os.path.join(git_dir, "HEAD")):
                common_dir = os.path.join(git_dir, read_text(f"{git_dir}/commondir").strip())
                return Checkout(folder, os.path.realpath(git_dir), os.path.realpath(common_dir))
            if all(os.path.lexists(f"{folder}/{name}") for name in ("HEAD", "objects", "refs")):
                return Checkout(folder, folder, folder)  # a bare repository, or inside .git
        except (OSError, ValueError):
            return None
        parent = os.path.dirname(folder)
        if parent == folder:
            return None
        folder = parent


def read_text(path: str) -> str:
    """Empty for anything but a readable, regular file: opening a pipe would hang."""
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            return file.read(_LARGEST_FILE).decode("utf-8", "surrogateescape").lstrip("\ufeff")
    except OSError:
        return ""
