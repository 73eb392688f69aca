"""Erase a memory item, a session or a project for good: from the vault, indexes and replicas.

A host may forget memory items and its own sessions. Projects are forgotten on the aggregator."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import Any

from fleetmem.cli import aggregator_link, memory_link, output
from fleetmem.core.errors import FleetmemError
from fleetmem.core.memory.change import Author
from fleetmem.core.plurals import counted
from fleetmem.host import enrolment
from fleetmem.host.connection import Unreachable, connect
from fleetmem.host.memory.api import Memory


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "id", metavar="ID", help="an item's, a session's or a project's id, or a session's note"
    )
    parser.add_argument(
        "--allow", action="store_true", help="let a forgotten project's new sessions in again"
    )


def run(arguments: argparse.Namespace) -> None:
    typed, access = arguments.id.strip(), memory_link.access()
    if arguments.allow:
        aggregator_link.call("memory.allow", project=typed)
        print(f"New sessions and memory of {typed} are stored again. What was erased stays so.")
    elif typed.startswith(("m-", "^")) or access.look().note_of_item(typed):
        receipt = Memory(Author(), access, from_cli=True).forget(typed)
        if receipt.state == "queued":
            memory_link.show(receipt, "the forgetting of")
        elif receipt.state == "known":
            print(f"{receipt.id} is forgotten already.")
        else:
            print(f"Forgot {receipt.id}, which was in {receipt.path}.")
            _show_unreached(receipt.unreached)
    else:
        memory_link.sync_if_joined()  # the session may not have been sent yet
        erased = _forget_session_or_project(typed)
        memory_link.sync_if_joined()
        _show(erased)


def _forget_session_or_project(typed: str) -> dict[str, Any]:
    if aggregator_link.acts_on_aggregator("store"):
        return dict(aggregator_link.call("memory.forget", id=typed))
    try:
        with connect(enrolment.load()) as connection:
            return connection.ask("forget", id=typed)[0]
    except Unreachable as error:
        raise FleetmemError(
            f"Nothing was forgotten. {error.cause}", "Run this again when it can be reached."
        ) from None


def _show(erased: dict[str, Any]) -> None:
    nouns = {"sessions": "session", "items": "memory item", "notes": "other note"}
    counts = [counted(erased[key], noun) for key, noun in nouns.items() if erased[key]]
    print(f"Forgot the {erased['what']}: {', '.join(counts) or 'nothing of it was stored'}.")
    for path in erased["kept"]:
        print(f"Kept, since you wrote it: {path}")
    _show_unreached(erased.get("unreached", ()))
    output.notice(
        "Other hosts drop their copies at their next sync. Backups, and the agent's own store on "
        "its host, still hold it."
    )


def _show_unreached(places: Sequence[str]) -> None:
    if places:
        print("Copies may remain:", *places, sep="\n- ")
