"""Update an agent's working state for this host. With no arguments, only its last run is set."""

from __future__ import annotations

import argparse

from fleetmem.cli import memory_link


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--focus", metavar="TEXT", help="what it is working on now")
    for flag, meaning in (
        ("--milestone", "something that was achieved"),
        ("--reminder", "something not to forget"),
        ("--done", "a reminder to remove, by its text or some of its words"),
    ):
        parser.add_argument(flag, action="append", default=[], metavar="TEXT", help=meaning)
    memory_link.add_author_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    receipt = memory_link.open_memory(arguments).update_state(
        arguments.focus, arguments.milestone, arguments.reminder, arguments.done
    )
    memory_link.show(receipt, "the state")
