"""Store a fact. It is redacted, recallable on this host at once, and sent to the vault."""

from __future__ import annotations

import argparse

from fleetmem.cli import memory_link, output
from fleetmem.cli.arguments import Once
from fleetmem.core.memory import categories, fact_checks
from fleetmem.core.memory.change import Author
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
    memory_link.add_attribute_arguments(parser)
    parser.add_argument(
        "--check",
        action=Once,
        metavar="KIND:VALUE",
        help="what that machine looks at, at each sync: port:8920, unit:NAME or file:/path",
    )
    memory_link.add_author_arguments(parser)
    parser.set_defaults(wrong_usage=parser.error)


def run(arguments: argparse.Namespace) -> None:
    memory = memory_link.open_memory(arguments)
    if mistake := _mistake(arguments.scope, arguments.role, memory.author):
        arguments.wrong_usage(mistake)
    check = arguments.check
    if check is not None and not arguments.on:
        arguments.wrong_usage("--check needs --on MACHINE")
    if check is not None and not fact_checks.is_valid(fact_checks.plain(check)):
        arguments.wrong_usage(f"--check is not understood. {fact_checks.REMEDY}")
    text = memory_link.text_of(arguments.text)
    receipt = memory.add_fact(
        text,
        arguments.scope,
        arguments.category,
        arguments.role,
        arguments.cue,
        arguments.on,
        check,
    )
    memory_link.show(receipt, "fact")
    if check and not memory_link.may_be_a_host(arguments.on, memory_link.enrolled_machines()):
        output.notice(f"No host is named {arguments.on}, so the check waits until one is enrolled.")


def _mistake(scope: str, role: str | None, author: Author) -> str | None:
    if role and scope not in ("agent", "project"):
        return "--role needs --scope agent or --scope project"
    if scope == "agent" and not (role or author.agent):
        return "--scope agent needs --agent NAME"
    if scope == "session" and not author.session:
        return "--scope session needs --session ID"
    if scope == "project" and not author.project:
        return "--scope project needs --workspace DIR or --project ID"
    return None


def _plain(choice: str) -> str:
    return "_".join(choice.lower().replace("-", " ").split())
