"""The form of a project's id: `repo_<name>__<16 hex>`."""

from __future__ import annotations

import os
import re

from fleetmem.core import digests
from fleetmem.core.project import remotes
from fleetmem.core.project.checkout import find_checkout
from fleetmem.core.project.origin import origin_url

UNNAMED = "unknown"


def of_root(root: str, url: str = "", isolate_worktrees: bool = False) -> str:
    """With no `url`, it is the id that the path alone gives."""
    identity = remotes.normalise(url, root) if url and not isolate_worktrees else f"path:{root}"
    name = slug(remotes.repository_name(url) if url else _folder_name(root))
    digest = digests.of_bytes(identity.encode("utf-8", "surrogatepass"))[:16]
    return f"repo_{name or UNNAMED}__{digest}"


def of_existing(folder: str, isolate_worktrees: bool) -> str:
    """`folder` must be a real path."""
    checkout = find_checkout(folder)
    if checkout is None:
        return of_root(folder)
    root = checkout.top if isolate_worktrees else checkout.shared_root
    return of_root(root, origin_url(checkout), isolate_worktrees)


def display_name(project_id: str) -> str:
    """The name inside an id. An explicit tag is its own name."""
    generated = re.fullmatch("repo_(.+)__[0-9a-f]{16}", project_id)
    return generated[1] if generated else project_id


def slug(name: str) -> str:
    return re.sub("[^a-z0-9]+", "_", name.lower()).strip("_")[:72].rstrip("_")


def real_path(path: str) -> str:
    if _is_windows_path(path):
        return path
    try:
        return os.path.realpath(path)
    except (OSError, ValueError):
        return os.path.normpath(path)


def _is_windows_path(path: str) -> bool:
    return path[1:3] in (":\\", ":/") or path.startswith("\\\\")


def _folder_name(path: str) -> str:
    if _is_windows_path(path):
        path = path.replace("\\", "/")
    return os.path.basename(path.rstrip("/"))
