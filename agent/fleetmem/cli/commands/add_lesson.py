"""Store a rule learned the hard way: one imperative sentence with its reason.

With --guard, agents on every host refuse a command that breaks it, and are told why:

fleetmem add-lesson "Never destroy a dataset: there is no backup." --guard 'zfs destroy *' --on nas
"""

from __future__ import annotations

import argparse

from fleetmem.cli import memory_link, output
from fleetmem.cli.arguments import Once
from fleetmem.core.errors import FleetmemError
from fleetmem.core.guards.guard import Guard
from fleetmem.core.memory.item import LESSON_SCOPES
from fleetmem.core.plurals import counted

_COMMANDS_SHOWN = 3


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
    parser.add_argument(
        "--guard",
        action=Once,
        metavar="PATTERN",
        help="stop a command of these words, in quotes; * stands for any words, or none",
    )
    parser.add_argument("--ask", action="store_true", help="ask the person rather than refuse")
    memory_link.add_attribute_arguments(parser)
    memory_link.add_author_arguments(parser)
    parser.set_defaults(wrong_usage=parser.error)


def run(arguments: argparse.Namespace) -> None:
    pattern = arguments.guard
    if arguments.ask and pattern is None:
        arguments.wrong_usage("--ask needs --guard PATTERN")
    memory, text = memory_link.open_memory(arguments), memory_link.text_of(arguments.text)
    receipt = memory.add_lesson(
        text,
        arguments.topic or None,
        arguments.scope,
        arguments.cue,
        machine=arguments.on,
        guard=pattern,
        ask=arguments.ask,
    )
    memory_link.show(receipt, "lesson")
    if pattern:
        project = memory.author.project if arguments.scope == "project" else None
        try:
            _describe(Guard(pattern.strip(), (arguments.on or "").strip(), project))
        except FleetmemError as error:  # the guard is stored all the same
            output.notice(f"Past commands could not be counted. {error.cause}")


def _describe(guard: Guard) -> None:
    """So that a pattern that is too wide, too narrow or mistyped shows now."""
    from fleetmem.cli import packets
    from fleetmem.core.guards.patterns import is_open_ended
    from fleetmem.core.index.past_commands import matching
    from fleetmem.core.session import shorten
    from fleetmem.host import ssh_config

    enrolled = memory_link.enrolled_machines()
    known = ssh_config.with_aliases(enrolled)
    if guard.machine and not memory_link.may_be_a_host(guard.machine, enrolled):
        output.notice(f"No host is named {guard.machine}: the guard holds over ssh to that name.")
    if guard.pattern.startswith("sudo "):
        output.notice("The pattern starts with sudo, so root can run the command. Leave sudo out.")
    if not is_open_ended(guard.pattern):
        output.notice("The pattern does not end in *, so a command with more words passes.")
    with packets.open_index() as index:
        found = matching(index, packets.reader(), guard, known)
    if not found.sessions:
        print("There are no notes of sessions here, so no past commands were counted.")
        return
    print(
        f"The guard would have matched {counted(len(found.commands), 'past command')}, "
        f"going by the notes of {counted(found.sessions, 'session')}."
    )
    for command in list(dict.fromkeys(found.commands))[:_COMMANDS_SHOWN]:
        print(f"  $ {shorten(command, 120)}")
