"""Project identity: one repository is one project, on every host and in every checkout."""

from __future__ import annotations

import os

from fleetmem.core.project import ids
from fleetmem.core.project.ids import display_name

__all__ = ["display_name", "identify"]


def identify(cwd: str, *, remote: str | None = None, isolate_worktrees: bool = False) -> str:
    """The id that a folder gives by itself. `remote` counts only when the folder is gone.

    For such a folder, `missing.Finder` looks at what is around it as well.
    """
    if os.path.isdir(cwd):
        return ids.of_existing(ids.real_path(cwd), isolate_worktrees)
    return ids.of_root(ids.real_path(cwd), (remote or "").strip(), isolate_worktrees)
