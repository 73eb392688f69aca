"""Run the nightly cycle now: turn new sessions into facts and lessons, back up, evaluate, verify.

  fleetmem dream [--engine NAME] [--dry-run]
  fleetmem dream setup        try a model, see what the backlog would cost, and save it
  fleetmem dream status       how the last run went, and what is pending or set aside
  fleetmem dream undo [N]     reverse cycle N, or the last one that changed memory
  fleetmem dream retry        let the sessions that were set aside be tried again

FLEETMEM_DREAM__ variables given to this command count for this run, also on a running aggregator.
"""

from __future__ import annotations

import argparse
import json
import os
from typing import Any

from fleetmem.cli import dream_setup, output
from fleetmem.cli.aggregator_link import call
from fleetmem.cli.arguments import add_json_flag, positive_number
from fleetmem.core.errors import FleetmemError
from fleetmem.core.plurals import counted

ENGINES = ("heuristic", "openai", "anthropic", "claude", "agy")
_PREFIX = "FLEETMEM_DREAM__"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--engine", type=str.lower, choices=ENGINES, help="for this run")
    parser.add_argument("--dry-run", action="store_true", help="ask the model, but change nothing")
    add_json_flag(parser)
    actions = parser.add_subparsers(dest="action")
    setup = actions.add_parser(
        "setup", description=dream_setup.DESCRIPTION, formatter_class=parser.formatter_class
    )
    # With no default, a flag also counts when it stands before the action.
    unset = argparse.SUPPRESS
    setup.add_argument("--engine", type=str.lower, choices=ENGINES, default=unset)
    dream_setup.add_arguments(setup)
    setup.add_argument("--dry-run", action="store_true", default=unset, help="save nothing")
    for action in (setup, actions.add_parser("status")):
        action.add_argument("--json", action="store_true", default=unset, help="print JSON")
    actions.add_parser("undo").add_argument("number", nargs="?", type=positive_number, metavar="N")
    actions.add_parser("retry")


def run(arguments: argparse.Namespace) -> int:
    if arguments.action not in (None, "setup") and (arguments.dry_run or arguments.engine):
        output.notice(f"fleetmem dream {arguments.action} takes neither --dry-run nor --engine.")
        return 2
    return _ACTIONS[arguments.action](arguments)


def _dream(arguments: argparse.Namespace) -> int:
    report = call("dream.run", overrides=_given(arguments), dry_run=arguments.dry_run)
    if report["warning"]:
        output.notice(f"warning: {report['warning']}")
    if arguments.json:
        output.print_json(report)
    else:
        print(
            f"Dream Cycle #{report['number']}" if report["number"] else "Dry run: nothing changed."
        )
        for line in (*report["changes"], *report["lines"]):
            print(f"  {line}".replace("\n", "\n  "))
        _print_hint(report)
    for cause, remedy in report["faults"]:
        output.notice(f"fleetmem: {cause}\n{remedy}".rstrip())
    return 1 if report["faults"] or report["regression"] else 0


def _setup(arguments: argparse.Namespace) -> int:
    return dream_setup.run(arguments, _given(arguments))


def _print_hint(result: dict[str, Any]) -> None:
    if hint := result.get("hint"):  # an older aggregator has none
        print(f"\n{hint}")


def _given(arguments: argparse.Namespace) -> dict[str, Any]:
    """The settings that this command's variables and flags name. An empty flag unsets one."""
    given: dict[str, Any] = {
        name[len(_PREFIX) :].lower(): value
        for name, value in os.environ.items()
        if name.upper().startswith(_PREFIX) and value
    }
    if "curate" in given:
        try:
            given["curate"] = json.loads(given["curate"])
        except ValueError:
            raise FleetmemError(
                f"{_PREFIX}CURATE cannot be read.", 'Write a list as JSON: ["Meta/memory.md"].'
            ) from None
    for name in ("engine", *dream_setup.FLAGS):
        if (typed := getattr(arguments, name, None)) is not None:
            given[name] = typed.strip() or None
    if os.sep in (given.get("program") or ""):
        given["program"] = os.path.abspath(os.path.expanduser(given["program"]))
    return given


def _status(arguments: argparse.Namespace) -> int:
    status = call("dream.standing")
    if arguments.json:
        output.print_json(status)
    else:
        last = f"cycle #{status['cycle']}, {status['tokens']:,} tokens, ${status['cost']:.2f}"
        rows = [
            ("Engine", status["engine"] + (" (running now)" if status["running"] else "")),
            ("Last run", status["last_run_at"] and f"{status['last_run_at']} ({last})"),
            ("Last dream", status["last_dream_at"]),
            ("Pending", counted(status["pending"], "session")),
            ("For review", counted(status["held"], "proposal")),
            *(
                ("Set aside", f"{s['session']} ({s['topic']}): {s['error']}")
                for s in status["set_aside"]
            ),
        ]
        output.print_table(rows)
        _print_hint(status)
    if status["problem"]:
        raise FleetmemError(status["problem"], status["remedy"])
    return 0


def _undo(arguments: argparse.Namespace) -> int:
    done = call("dream.reverse", number=arguments.number)
    removed = counted(len(done["removed"]), "item")
    print(f"Undid cycle #{done['cycle']}: {removed} removed, {len(done['restored'])} restored.")
    if done["kept"]:
        print(
            f"Left as they are, since they were edited or replaced later: {', '.join(done['kept'])}"
        )
    return 0


def _retry(arguments: argparse.Namespace) -> int:
    print(f"{counted(call('dream.retry'), 'session')} will be tried again in the next run.")
    return 0


_ACTIONS = {None: _dream, "setup": _setup, "status": _status, "undo": _undo, "retry": _retry}
