"""Add a line to the audit trail, Meta/agent-log.md."""

from __future__ import annotations

import argparse

from fleetmem.cli import memory_link


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", metavar="TEXT", help="what was done, or - to read stdin")
    memory_link.add_author_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    receipt = memory_link.open_memory(arguments).log(memory_link.text_of(arguments.text))
    memory_link.show(receipt, "the line")
