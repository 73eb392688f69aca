"""Where graphs are kept: in this host's own folder, so that the checkout stays clean."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager

from fleetmem.core import digests, files
from fleetmem.core.errors import FleetmemError
from fleetmem.core.home import host_path
from fleetmem.host.graph.model import read_graph

OUTPUT_FOLDER = "graphify-out"


def newest_graph_file(root: str) -> str | None:
    """Ours, or the one that the user's own runs of Graphify keep in the checkout."""
    paths = [_graph_file(_folder(root)), _graph_file(root)]
    return max(filter(os.path.isfile, paths), key=os.path.getmtime, default=None)


@contextmanager
def rebuilding(root: str) -> Iterator[str]:
    """Yields the folder for Graphify to write to."""
    folder = _folder(root)
    graph_file = _graph_file(folder)
    with files.Lock(f"{folder}.lock"):
        _discard_if_damaged(folder, root)
        files.write_record(os.path.join(folder, "checkout.json"), {"root": root}, durable=False)
        started = time.time()
        yield os.path.dirname(graph_file)
        if not os.path.isfile(graph_file):
            raise FleetmemError(f"Graphify found no code in {root}.", "Name a project's folder.")
        # Dated from the start, so that a file saved during the build counts as changed.
        os.utime(graph_file, (started, started))
    _discard_orphans()


def _folder(root: str) -> str:
    return host_path("graphs", digests.of_bytes(os.fsencode(root))[:16])


def _graph_file(folder: str) -> str:
    return os.path.join(folder, OUTPUT_FOLDER, "graph.json")


def _discard_if_damaged(folder: str, root: str) -> None:
    try:
        read_graph(_graph_file(folder), root)
    except FleetmemError:
        shutil.rmtree(folder, ignore_errors=True)


def _discard_orphans() -> None:
    """Worktrees and scratch clones come and go."""
    for name in files.list_folder(host_path("graphs")):
        root = files.read_record(host_path("graphs", name, "checkout.json")).get("root")
        if root and not os.path.isdir(root):
            shutil.rmtree(host_path("graphs", name), ignore_errors=True)
            files.remove(host_path("graphs", f"{name}.lock"))
