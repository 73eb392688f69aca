"""Project identity: one repository is one project, on every host and in every checkout."""

from __future__ import annotations

import os
import re
from hashlib import sha256

from fleetmem.core.project import remotes
from fleetmem.core.project.checkout import find_checkout
from fleetmem.core.project.origin import origin_url

__all__ = ["display_name", "identify"]


def identify(cwd: str, *, remote: str | None = None, isolate_worktrees: bool = False) -> str:
    """`repo_<name>__<16 hex>` for a folder. `remote` counts only when the folder is gone."""
    if os.path.isdir(cwd):
        root, url = _observe(_resolved(cwd), isolate_worktrees)
    else:
        root, url = _resolved(cwd), (remote or "").strip()
    identity = remotes.normalise(url, root) if url and not isolate_worktrees else f"path:{root}"
    name = remotes.repository_name(url) if url else _folder_name(root)
    slug = re.sub("[^a-z0-9]+", "_", name.lower()).strip("_")[:72].rstrip("_") or "unknown"
    return f"repo_{slug}__{sha256(identity.encode('utf-8', 'surrogatepass')).hexdigest()[:16]}"


def display_name(project_id: str) -> str:
    """The name inside an id. An explicit tag is its own name."""
    generated = re.fullmatch("repo_(.+)__[0-9a-f]{16}", project_id)
    return generated[1] if generated else project_id


def _observe(folder: str, isolate_worktrees: bool) -> tuple[str, str]:
    """The project's root and its origin, which is empty if there is none."""
    checkout = find_checkout(folder)
    if checkout is None:
        return folder, ""
    return checkout.top if isolate_worktrees else checkout.shared_root, origin_url(checkout)


def _is_windows_path(path: str) -> bool:
    return path[1:3] in (":\\", ":/") or path.startswith("\\\\")


def _resolved(path: str) -> str:
    if _is_windows_path(path):
        return path
    try:
        return os.path.realpath(path)
    except (OSError, ValueError):
        return os.path.normpath(path)


def _folder_name(path: str) -> str:
    if _is_windows_path(path):
        path = path.replace("\\", "/")
    return os.path.basename(path.rstrip("/"))
