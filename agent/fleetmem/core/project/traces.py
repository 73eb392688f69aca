"""What a repository's own files still say of worktrees, branches and folders that are gone."""

from __future__ import annotations

import os
import re
from fnmatch import fnmatchcase

from fleetmem.core.project.checkout import Checkout, read_text
from fleetmem.core.project.ids import real_path


def worktrees(checkout: Checkout) -> list[str]:
    """Git keeps the record of a deleted one until it is pruned."""
    records = paths_in(f"{checkout.common_dir}/worktrees")
    pointers = {record: read_text(f"{record}/gitdir").strip() for record in records}
    return [os.path.dirname(real_path(os.path.join(r, to))) for r, to in pointers.items() if to]


def branches(checkout: Checkout) -> set[str]:
    """Local and remote ones, and deleted ones that the log of HEAD still names."""
    git_dir = checkout.common_dir
    refs = [
        os.path.join(folder, name).removeprefix(f"{git_dir}/")
        for folder, _, names in os.walk(f"{git_dir}/refs")
        for name in names
    ]
    listed = "\n".join([*refs, read_text(f"{git_dir}/packed-refs"), read_text(f"{git_dir}/HEAD")])
    log = read_text(f"{git_dir}/logs/HEAD")
    logged = re.findall(r"\t(?:checkout: moving from|merge) ([^\s:]+)", log)
    return {*re.findall(r"refs/(?:heads|remotes/[^/\s]+)/(\S+)", listed), *logged}


def submodules(checkout: Checkout) -> list[str]:
    paths = re.findall(
        r'(?m)^\s*path\s*=\s*"?([^"\r\n]+)', read_text(f"{checkout.top}/.gitmodules")
    )
    return [os.path.normpath(f"{checkout.top}/{path.strip()}") for path in paths]


def ignores(checkout: Checkout, folder: str) -> bool:
    """Roughly: by the patterns at its top, without their exceptions."""
    text = "\n".join(
        map(read_text, (f"{checkout.top}/.gitignore", f"{checkout.common_dir}/info/exclude"))
    )
    below = folder.removeprefix(checkout.top) + "/"
    for line in map(str.strip, text.splitlines()):
        start = "/" if "/" in line.rstrip("/") else "*/"
        if line and fnmatchcase(below, f"{start}{line.strip('/')}/*"):
            return True
    return False


def paths_in(folder: str) -> list[str]:
    """Empty if it cannot be listed."""
    try:
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    except OSError:
        return []
