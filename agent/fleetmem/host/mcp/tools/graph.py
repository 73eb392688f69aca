"""Tools for a checkout's code graph."""

from __future__ import annotations

from fleetmem.host import graph
from fleetmem.host.mcp.caller import Caller
from fleetmem.host.mcp.tool import ADDS, READS, Argument, Tool
from fleetmem.host.mcp.tools.read import LIMIT


def graph_status(caller: Caller) -> str:
    """Say how fresh the code graph is."""
    return graph.status(caller.workspace).text()


def graph_update(caller: Caller) -> str:
    """Build the code graph. May take minutes."""
    return graph.update(caller.workspace).text()


def graph_query(caller: Caller, query: str, limit: int = 10) -> str:
    """Find files and symbols in this project."""
    return graph.query(caller.workspace, query, limit).text()


TOOLS = [
    Tool(graph_status, READS),
    Tool(graph_update, ADDS, slow=True),
    Tool(graph_query, READS, [Argument("query", required=True), LIMIT]),
]
