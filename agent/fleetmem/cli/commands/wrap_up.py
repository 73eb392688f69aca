"""Record what was done in this project and what comes next, for the next agent on any host."""

from __future__ import annotations

import argparse

from fleetmem.cli import memory_link


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("summary", nargs="+", metavar="SUMMARY", help="or - to read stdin")
    for flag, name, meaning in (
        ("--next", "STEP", "a next step; may be repeated"),
        ("--decision", "TEXT", "a decision, kept as a fact of the project; may be repeated"),
    ):
        parser.add_argument(flag, action="append", default=[], metavar=name, help=meaning)
    parser.add_argument("--focus", metavar="TEXT", help="the agent's focus from now on")
    memory_link.add_author_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    receipt = memory_link.open_memory(arguments).wrap_up(
        memory_link.text_of(arguments.summary), arguments.next, arguments.decision, arguments.focus
    )
    memory_link.show(receipt, "the wrap-up")
