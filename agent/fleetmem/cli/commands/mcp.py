"""Serve the memory's tools over MCP on stdin and stdout. `fleetmem install` registers this."""

from __future__ import annotations

import argparse

from fleetmem.host.mcp import stdio
from fleetmem.host.mcp.server import Server


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--agent", metavar="NAME", help="whose writes these are (default: the client's own name)"
    )


def run(arguments: argparse.Namespace) -> None:
    stdio.serve(Server(arguments.agent))
