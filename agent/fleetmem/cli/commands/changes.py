"""List what agents changed on a machine, or on all, newest first.

fleetmem changes nas --since 7d
fleetmem changes router --all        also the commands that only looked
"""

from __future__ import annotations

import argparse
from functools import partial

from fleetmem.cli import aggregator_link, memory_link, output
from fleetmem.cli.arguments import add_json_flag
from fleetmem.core import machines
from fleetmem.core.errors import FleetmemError
from fleetmem.core.notes.logbook_note import Entry
from fleetmem.host import logbook_text, ssh_config
from fleetmem.host.recall import local


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("machine", nargs="?", metavar="MACHINE", help="a name, alias or address")
    parser.add_argument(
        "--since", metavar="WHEN", help="a date (2026-10-11, yesterday) or a span (12h, 7d, 2w)"
    )
    parser.add_argument("--all", action="store_true", help="also the commands that only looked")
    add_json_flag(parser)
    parser.set_defaults(wrong_usage=parser.error)


def run(arguments: argparse.Namespace) -> None:
    try:
        since = logbook_text.beginning(arguments.since)
    except FleetmemError as error:
        arguments.wrong_usage(f"--since: {error}")
    names = _names(arguments.machine) if arguments.machine else []
    entries = _find(names, since, arguments.all)
    if arguments.json:
        output.print_json([entry._asdict() for entry in entries])
    elif entries:
        print("\n".join(logbook_text.lines(entries)).rstrip("\n"))
    if not entries:
        is_host = not aggregator_link.acts_on_aggregator()
        everything = partial(_find, since="", with_looks=True)
        output.notice(logbook_text.why_none(arguments.machine, names, everything, is_host))


def _names(machine: str) -> list[str]:
    if machines.is_loopback(machine):
        machine = local.host_name() or machine
    known = ssh_config.with_aliases(memory_link.enrolled_machines())
    return sorted(machines.names_of(machine, known)) or [machine]


def _find(names: list[str], since: str, with_looks: bool) -> list[Entry]:
    if aggregator_link.acts_on_aggregator():
        found = aggregator_link.call(
            "vault.changes", names=names, since=since, with_looks=with_looks
        )
        return [Entry(**entry) for entry in found]
    with local.require_index() as index:
        return index.logbook(names, since, with_looks)
