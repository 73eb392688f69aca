"""Approve or reject what a dream or an agent proposed, and see which of your items are flagged.

fleetmem review                  list what is waiting
fleetmem review approve 3 4      or --all
fleetmem review reject 5         it is not proposed again
"""

from __future__ import annotations

import argparse

from fleetmem.cli import output
from fleetmem.cli.aggregator_link import call
from fleetmem.cli.arguments import add_json_flag, positive_number
from fleetmem.core.plurals import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_json_flag(parser)
    actions = parser.add_subparsers(dest="action")
    for name in ("approve", "reject"):
        which = actions.add_parser(name).add_mutually_exclusive_group(required=True)
        which.add_argument("numbers", nargs="*", default=[], type=positive_number, metavar="N")
        which.add_argument("--all", action="store_true")


def run(arguments: argparse.Namespace) -> None:
    held = call("dream.held")
    if not arguments.action:
        if arguments.json:
            output.print_json(held)
        else:
            entries = [f"{e['number']}. {e['what']}\n   {e['note'] or ''}".rstrip() for e in held]
            print("\n".join(entries) or "Nothing is waiting.")
        return
    rejects = arguments.action == "reject"
    numbers = arguments.numbers or [each["number"] for each in held if rejects or not each["flag"]]
    if not numbers:
        print("Nothing is waiting.")
    elif rejects:
        call("dream.reject", numbers=numbers)
        print(f"Rejected {counted(len(numbers), 'proposal')}.")
    else:
        print("\n".join(call("dream.approve", numbers=numbers)))
