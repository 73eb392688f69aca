"""Store a fact. It is redacted, recallable on this host at once, and sent to the vault."""

from __future__ import annotations

import argparse

from fleetmem.cli import memory_link
from fleetmem.core.memory import categories
from fleetmem.core.memory.item import SCOPES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", metavar="TEXT", help="the fact, or - to read stdin")
    parser.add_argument(
        "--scope", type=_plain, choices=SCOPES, default="global", help="default: global"
    )
    parser.add_argument(
        "--category",
        type=_plain,
        choices=tuple(categories.HEADINGS),
        metavar="CATEGORY",
        help=f"one of {', '.join(categories.HEADINGS)} (default: guessed from the words)",
    )
    parser.add_argument(
        "--role", help="whose memory it goes in, such as reviewer (scopes agent and project)"
    )
    memory_link.add_author_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    memory, text = memory_link.open_memory(arguments), memory_link.text_of(arguments.text)
    receipt = memory.add_fact(text, arguments.scope, arguments.category, arguments.role)
    memory_link.show(receipt, "fact")


def _plain(choice: str) -> str:
    return "_".join(choice.lower().replace("-", " ").split())
