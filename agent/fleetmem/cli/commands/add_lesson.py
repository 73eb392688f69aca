"""Store a rule learned the hard way: one imperative sentence with its reason."""

from __future__ import annotations

import argparse

from fleetmem.cli import memory_link
from fleetmem.core.memory.item import LESSON_SCOPES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", metavar="TEXT", help="the lesson, or - to read stdin")
    parser.add_argument("--topic", help="the heading that it goes under (default: General)")
    parser.add_argument(
        "--scope",
        type=str.lower,
        choices=LESSON_SCOPES,
        default="global",
        help="a project's lessons are recalled only there, and have no topic (default: global)",
    )
    memory_link.add_cue_argument(parser)
    memory_link.add_author_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    memory, text = memory_link.open_memory(arguments), memory_link.text_of(arguments.text)
    receipt = memory.add_lesson(text, arguments.topic or None, arguments.scope, arguments.cue)
    memory_link.show(receipt, "lesson")
