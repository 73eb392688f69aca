"""Reads Graphify's graph.json: NetworkX's node-link form."""

from __future__ import annotations

import json
import os
import re
from typing import Any, NamedTuple

from fleetmem.core import files
from fleetmem.core.errors import FleetmemError
from fleetmem.host.graph.results import UPDATE

_LABEL_CHARS = 80
_PATH_CHARS = 400


class Node(NamedTuple):
    label: str
    path: str  # from the checkout's root
    line: int | None
    is_symbol: bool  # as opposed to a comment or a heading


class Link(NamedTuple):
    source: Node
    target: Node
    relation: str


class Graph(NamedTuple):
    path: str
    built_at: float
    nodes: list[Node]  # only those inside the checkout
    links: list[Link]

    @property
    def files(self) -> set[str]:
        return {node.path for node in self.nodes}


def read_graph(path: str, root: str) -> Graph:
    try:
        document = json.loads(files.read_bytes(path) or b"")
        nodes = {raw["id"]: node for raw in document["nodes"] if (node := _node(raw, root))}
        links = []
        for raw in document.get("links") or document.get("edges") or ():
            # Older releases keep a link's true direction in _src and _tgt.
            source, target = raw.get("_src", raw["source"]), raw.get("_tgt", raw["target"])
            if source in nodes and target in nodes:
                links.append(Link(nodes[source], nodes[target], _short(raw.get("relation"))))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise FleetmemError(
            f"{path} is not a graph of Graphify's.", f"Build a new one with {UPDATE}."
        ) from None
    return Graph(path, os.path.getmtime(path), list(nodes.values()), links)


def _node(raw: dict[str, Any], root: str) -> Node | None:
    path = os.path.normpath(raw.get("source_file") or ".").removeprefix(f"{root}/")
    if path.split("/")[0] in ("", ".", "..") or len(path) > _PATH_CHARS or not path.isprintable():
        return None
    line = re.match(r"L?(\d{1,9})", str(raw.get("source_location")))
    label = _short(raw.get("label") or raw["id"])
    return Node(label, path, int(line[1]) if line else None, raw.get("file_type") == "code")


def _short(value: object) -> str:
    return " ".join(str(value or "").split())[:_LABEL_CHARS]
