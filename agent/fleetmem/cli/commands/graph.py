"""Ask a project's code graph, which Graphify builds on this machine without a model."""

from __future__ import annotations

import argparse
import os

from fleetmem.cli import output
from fleetmem.cli.arguments import add_json_flag, positive_number
from fleetmem.host import graph

_ACTIONS = {
    "status": "say whether Graphify is installed, and how fresh the graph is",
    "update": "build the graph, or bring it up to date",
    "query": "list the files that best answer a question",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    for name, summary in _ACTIONS.items():
        action = actions.add_parser(name, help=summary, description=summary)
        action.add_argument(
            "--workspace", default=".", metavar="DIR", help="the project (default: this folder)"
        )
        add_json_flag(action)
    query = actions.choices["query"]
    query.add_argument("question", nargs="+", metavar="QUESTION")
    query.add_argument(
        "--limit",
        type=positive_number,
        default=10,
        metavar="N",
        help=f"how many files (default: 10; at most {graph.MAX_POINTERS})",
    )


def run(arguments: argparse.Namespace) -> None:
    workspace = os.path.expanduser(arguments.workspace)
    result: graph.Answer | graph.Status
    if arguments.action == "query":
        result = graph.query(workspace, " ".join(arguments.question), arguments.limit)
        record = {**result._asdict(), "pointers": [each._asdict() for each in result.pointers]}
    else:
        result = (graph.update if arguments.action == "update" else graph.status)(workspace)
        record = result._asdict()
    if arguments.json:
        output.print_json(record)
    else:
        print(result.text())
