"""Collect, push and pull. At exit 0 the vault holds what was pushed and the replica is current."""

from __future__ import annotations

import sqlite3
from typing import TYPE_CHECKING

from fleetmem.cli import output
from fleetmem.core.errors import FleetmemError
from fleetmem.core.plurals import counted
from fleetmem.host import enrolment, report, settings
from fleetmem.host.native.push import take_notice
from fleetmem.host.sync import Outcome, sync

if TYPE_CHECKING:
    import argparse

FIRST_RUN_NOTICE = """\
fleetmem stores your conversations with agents: prompts, replies and commands, with secrets and
<private> regions removed. `fleetmem scan --json` shows exactly what leaves this machine.
To keep only titles, previews and counts, run `fleetmem config capture summary`."""
MEMORIES_NOTICE = """\
fleetmem has copied the memory notes that your agents keep on this machine, with secrets removed,
so that other agents and hosts can recall them. `fleetmem scan --memories` lists them.
To take them back and send no more, run `fleetmem config collect_memories false`."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--quiet", action="store_true", help="print only warnings and errors")
    parser.add_argument(
        "--coalesce",
        action="store_true",
        help="for timers and hooks: leave it to a sync that is already waiting, if there is one",
    )


def run_raw(argv: list[str]) -> None:
    """Most syncs find nothing new, and argparse would be a good part of their cost."""
    if set(argv) <= {"--quiet", "--coalesce"}:
        _run(quiet="--quiet" in argv, coalesce="--coalesce" in argv)
        return
    from fleetmem.cli.arguments import new_parser

    parser = new_parser("sync", __doc__)
    add_arguments(parser)
    run(parser.parse_args(argv))


def run(arguments: argparse.Namespace) -> None:
    _run(arguments.quiet, arguments.coalesce)


def _run(quiet: bool, coalesce: bool) -> None:
    try:
        _sync_and_show(quiet, coalesce)
    except (FleetmemError, OSError, sqlite3.Error) as error:
        from fleetmem.host.checks.access import explain_closed_state

        raise explain_closed_state() or error from None


def _sync_and_show(quiet: bool, coalesce: bool) -> None:
    is_first = enrolment.is_joined() and not report.last_sync()
    if is_first and settings.load().capture == "conversation":
        output.notice(FIRST_RUN_NOTICE)
    outcome = Outcome()
    try:
        with output.ProgressLine() as progress:
            sync(outcome, _no_progress if quiet else progress, coalesce)
    finally:
        if take_notice(is_watched=not coalesce):
            output.notice(MEMORIES_NOTICE)
        output.warn_of_problems(outcome.problems)
        for warning in outcome.warnings:
            output.notice(f"warning: {warning}")
    if outcome.forgotten:
        left_out = counted(len(outcome.forgotten), "session")
        output.notice(f"Not stored, because it was forgotten or its project was: {left_out}.")
    if outcome.moved and not quiet:
        moved = counted(outcome.moved, "session")
        output.notice(f"Filed with their repository, since their folder is gone: {moved}.")
    if not quiet:
        sent = counted(len(outcome.sessions), "session")
        print(f"Synced: {sent} sent, {counted(outcome.notes_pulled, 'note')} updated here.")


def _no_progress(doing: str, done: int, total: int) -> None:
    pass
