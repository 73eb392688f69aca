"""A checkout's code graph, built by Graphify without a model. It never leaves this host.

Each function takes any folder of the checkout, and each result has a bounded `text()`.
"""

from __future__ import annotations

import os

from fleetmem.core import times
from fleetmem.core.errors import FleetmemError
from fleetmem.host.graph import checkout, graphify, ranking, storage
from fleetmem.host.graph.model import Graph, read_graph
from fleetmem.host.graph.results import UPDATE, Answer, Status

__all__ = ["MAX_POINTERS", "Answer", "Status", "query", "status", "update"]

MAX_POINTERS = 30
_CHANGES_LISTED = 5


def status(workspace: str) -> Status:
    root = checkout.root_of(workspace)
    return _status(root, _newest_graph(root))


def update(workspace: str) -> Status:
    root = checkout.root_of(workspace)
    program = graphify.require()
    with storage.rebuilding(root) as folder:
        graphify.build(program, root, folder)
    return status(root)


def query(workspace: str, question: str, limit: int = 10) -> Answer:
    if not question.strip():
        raise FleetmemError("The question is empty.", "Ask what the code does, or name a symbol.")
    root = checkout.root_of(workspace)
    graph = _newest_graph(root)
    if graph is None:
        graphify.require()
        raise FleetmemError(f"{root} has no code graph yet.", f"Build it with {UPDATE}.")
    ranked = ranking.rank(graph, question)
    present = [each for each in ranked if os.path.exists(os.path.join(root, each.path))]
    changed = checkout.changed_since(root, graph)
    return Answer(root, tuple(present[: max(1, min(limit, MAX_POINTERS))]), len(changed))


def _newest_graph(root: str) -> Graph | None:
    path = storage.newest_graph_file(root)
    return read_graph(path, root) if path else None


def _status(root: str, graph: Graph | None) -> Status:
    program = graphify.find()
    unbuilt = Status(root, bool(program), graphify.version(program) if program else None)
    if graph is None:
        return unbuilt
    changed = checkout.changed_since(root, graph)
    return unbuilt._replace(
        graph=graph.path,
        built_at=times.from_seconds(graph.built_at),
        files=len(graph.files),
        nodes=len(graph.nodes),
        links=len(graph.links),
        fresh=not changed,
        changed_count=len(changed),
        changed=tuple(changed[:_CHANGES_LISTED]),
    )
