"""Check that memory still holds and finds what it should, by the probes in Meta/eval-probes.json.

  fleetmem eval            on the aggregator, or on a host's own copy
  fleetmem eval --save     also add a row to Meta/eval-scorecard.md, and alert on a regression
  fleetmem eval --replay   what the hooks would have given in your past sessions; changes nothing
  fleetmem eval add "jellyfin port" --expect 8920 --prohibit 8096 --target Meta/memory.md

Exits 1 if any probe fails.
"""

from __future__ import annotations

import argparse
from typing import Any

from fleetmem.cli import aggregator_link, output
from fleetmem.cli.arguments import add_json_flag
from fleetmem.core import times


def add_arguments(parser: argparse.ArgumentParser) -> None:
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--save", action="store_true", help="add a row to the scorecard")
    mode.add_argument("--replay", action="store_true", help="run the hooks over past sessions")
    add_json_flag(parser)
    add = parser.add_subparsers(dest="action").add_parser("add", help="write a probe")
    add.add_argument("query", metavar="QUERY", help="what should find the note")
    add.add_argument(
        "--target", metavar="NOTE", help="default: one that holds the tokens, memory first"
    )
    for flag, meaning in (("--expect", "must hold"), ("--prohibit", "must not hold")):
        tokens = {"nargs": "+", "action": "extend", "default": [], "metavar": "TOKEN"}
        add.add_argument(flag, help=f"what the note {meaning}", **tokens)  # type: ignore[arg-type]
    add.add_argument("--id", help="default: made from the query")
    add.add_argument("--category", default="general")


def run(arguments: argparse.Namespace) -> int:
    if arguments.action == "add":
        return _add(arguments)
    if arguments.replay:
        return _replay(arguments)
    if arguments.save or aggregator_link.acts_on_aggregator("store"):
        found = aggregator_link.call("evaluation.run", save=arguments.save)
    else:
        found = _on_replica()
    if arguments.json:
        output.print_json(found)
    else:
        for case in found["probes"]:
            _show(case)
        print(f"{found['summary']}\n{found['regression']}".strip())
    return 0 if found["ok"] else 1


def _add(arguments: argparse.Namespace) -> int:
    fields = {
        "id": arguments.id,
        "category": arguments.category,
        "query": arguments.query,
        "target_file": arguments.target,
        "expected_all": arguments.expect,
        "prohibited": arguments.prohibit,
    }
    case = aggregator_link.call("evaluation.add", fields=fields)
    print(f"Added the probe {case['id']}, on {case['target_file']}.")
    _show(case)
    return 0


def _replay(arguments: argparse.Namespace) -> int:
    from fleetmem.cli import replay_text

    if aggregator_link.acts_on_aggregator("store"):
        found = aggregator_link.call("evaluation.replay")
    else:
        found = _replay_on_replica()
    if arguments.json:
        output.print_json(found)
    else:
        replay_text.show(found)
    return 0


def _replay_on_replica() -> dict[str, Any]:
    from fleetmem.core.index.past import Past
    from fleetmem.host import settings, ssh_config
    from fleetmem.host.memory import guards
    from fleetmem.host.recall import local, replay

    with local.require_index() as index:
        past = Past(index, local.reader(index))
    return replay.run(past, settings.load(), ssh_config.with_aliases(guards.machines()[1]))


def _on_replica() -> dict[str, Any]:
    from fleetmem.core.evaluation import outcome, scorecard
    from fleetmem.core.evaluation import run as case_run
    from fleetmem.core.redaction import Redactor
    from fleetmem.host import settings
    from fleetmem.host.collector.policy import blocked_secrets
    from fleetmem.host.recall import local

    redactor = Redactor(settings.load().redact_patterns, blocked_secrets())
    with local.require_index() as index:
        read = local.reader(index)
        results = case_run.run(index, read, redactor)
    return outcome.of(results, scorecard.row_of(results, read(scorecard.PATH), times.now()))


def _show(case: dict[str, Any]) -> None:
    rank = f", rank {case['rank']}" if case["rank"] else ""
    print(f"{'pass' if case['ok'] else 'FAIL'}  {case['id']} ({case['category']}{rank})")
    for fault in case["faults"]:
        print(f"      {fault}")
