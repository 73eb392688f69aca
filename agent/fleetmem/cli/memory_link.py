"""What the memory commands share: who is writing, where memory is, and how a receipt is shown."""

from __future__ import annotations

import argparse
import os
import sys

from fleetmem.cli import aggregator_link, output
from fleetmem.cli.arguments import Once
from fleetmem.core.agents import AGENTS, DETECTION_ORDER
from fleetmem.core.errors import FleetmemError
from fleetmem.core.memory.change import Author, Receipt
from fleetmem.host import enrolment, settings
from fleetmem.host.memory.access import Access, OnAggregator, OnHost
from fleetmem.host.memory.api import Memory


def add_attribute_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cue",
        action="append",
        default=[],
        metavar="TEXT",
        help="something that a user might type when it matters; give about three",
    )
    parser.add_argument("--on", action=Once, metavar="MACHINE", help="the machine that it is about")


def add_author_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--agent", metavar="NAME", help="default: the agent that runs this command")
    parser.add_argument("--session", metavar="ID", help="the agent's session")
    parser.add_argument(
        "--workspace", metavar="DIR", help="a folder of the project (default: this one)"
    )
    parser.add_argument("--project", metavar="ID", help="the project's id, in place of a folder")


def access() -> Access:
    return OnAggregator(aggregator_link.call) if aggregator_link.acts_on_aggregator() else OnHost()


def open_memory(arguments: argparse.Namespace) -> Memory:
    running = (each.name for each in DETECTION_ORDER if os.environ.get(each.running_variable))
    agent = arguments.agent or next(running, None)
    variable = next((each.session_variable for each in AGENTS if each.name == agent), "")
    session = arguments.session or os.environ.get(variable)
    project = arguments.project or _project_of(arguments.workspace)
    return Memory(Author(agent, session or None, project), access(), from_cli=True)


def enrolled_machines() -> dict[str, list[str]]:
    """Each host's other names. Empty if they are not known here."""
    from fleetmem.host.memory import guards

    if aggregator_link.acts_on_aggregator():
        return dict(aggregator_link.call("hosts.machines"))
    return guards.machines()[1]


def may_be_a_host(machine: str, enrolled: dict[str, list[str]]) -> bool:
    from fleetmem.core import machines
    from fleetmem.host.memory import guards

    names = machines.names_of(guards.fleet_name(machine), enrolled)
    return not enrolled or not names.isdisjoint(map(machines.plain, enrolled))


def sync_if_joined() -> bool:
    """Sync now, so that an erasure reaches this host's copies. False if it did not sync."""
    from fleetmem.host.sync import Outcome, sync

    if not enrolment.is_joined():
        return False
    try:
        with output.ProgressLine() as progress:
            sync(Outcome(), progress)
    except FleetmemError as error:
        output.notice(f"warning: This host could not sync. {error.cause}")
        return False
    return True


def text_of(words: list[str]) -> str:
    """The words as one text, or standard input for a lone "-"."""
    from fleetmem.core.memory import tags  # only writers need the parser

    text = sys.stdin.read() if words == ["-"] else " ".join(words)
    if tags.regions(text, tags.PRIVATE, is_one_bullet=True):
        output.notice(tags.LEFT_OUT)
    return text


def show(receipt: Receipt, what: str, done: str = "Stored") -> None:
    what = f"{what} {receipt.id}" if receipt.id else what
    if receipt.state == "queued" and aggregator_link.acts_on_aggregator():
        print(f"Queued {what} for the vault.")
        output.notice(f"{receipt.cause} The aggregator writes it as soon as it can.")
    elif receipt.state == "queued":
        print(f"Queued {what}: in effect on this host now, and queued for the vault.")
        output.notice(f"{receipt.cause} The next sync delivers it.")
    elif receipt.state == "dropped":
        raise FleetmemError(receipt.cause, receipt.remedy)
    elif receipt.state == "known":
        print(f"Nothing to change: {what} is in {receipt.path} already.")
    elif receipt.amended:
        print(f"Added that to {what}, which was in {receipt.path} already.")
    else:
        print(f"{done} {what} in {receipt.path}.")


def _project_of(workspace: str | None) -> str | None:
    from fleetmem.host.recall.local import deleted_working_folder, project_of

    chosen = settings.load()
    if workspace and not os.path.isdir(os.path.expanduser(workspace)):
        raise FleetmemError(f"{workspace} is not a folder.", "Give the project's folder.")
    try:
        folder = os.path.abspath(os.path.expanduser(workspace or "."))
    except FileNotFoundError:
        folder = deleted_working_folder()
    return project_of([folder] if folder else [], chosen)
