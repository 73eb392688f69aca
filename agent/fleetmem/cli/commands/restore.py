"""Bring a backup back, here or on a new machine. Stop the aggregator first.

Hosts then send again what they still have. What was forgotten or revoked since stays so.
"""

from __future__ import annotations

import argparse
import os
import sys

from fleetmem.cli import output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="from `fleetmem backup`, or - for stdin")
    parser.add_argument("--vault", metavar="DIR", help="where the vault is on this machine")


def run(arguments: argparse.Namespace) -> None:
    from fleetmem.aggregator.backup.restoring import restore

    source = sys.stdin.fileno() if arguments.file == "-" else os.path.expanduser(arguments.file)
    with open(source, "rb") as stream:
        done = restore(stream, arguments.vault)
    print(
        f"Restored {output.count(done.sessions, 'session')} and {output.count(done.hosts, 'host')}."
    )
    if done.previous:
        output.notice(
            f"What was here before is kept in {done.previous}. Delete it when all is well."
        )
    if not done.vault_is_there:
        output.notice(
            f"The vault is not at {done.vault}. Copy it here before you start the aggregator: it "
            "holds the memory, and the record of what was forgotten or revoked since the backup."
        )
