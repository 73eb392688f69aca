"""Probe every host and the aggregator itself. Exit 1 if anything required fails."""

from __future__ import annotations

import argparse
import sqlite3
from typing import Any

from fleetmem.cli import aggregator_link, output, probe_output
from fleetmem.cli.arguments import add_json_flag
from fleetmem.core import control
from fleetmem.core.errors import FleetmemError
from fleetmem.core.faults import explain_fault
from fleetmem.core.probe_result import FAIL, fail


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_json_flag(parser)
    parser.add_argument("--all", action="store_true", help="also list the probes that pass")
    parser.add_argument(
        "--test-alert", action="store_true", help="only send a trial alert to each address"
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.test_alert:
        print(f"Sent to {aggregator_link.call('verify.try_alerts')} address(es).")
        return 0
    found = _verify()
    if arguments.json:
        output.print_json(found)
    else:
        _show(found, arguments.all)
    return probe_output.conclude(found["probes"], arguments.json, found.get("next_step", ""))


def _verify() -> Any:
    """An aggregator that cannot even be opened is a finding too, in the usual form."""
    try:
        return aggregator_link.call("verify.verify")
    except (FleetmemError, OSError, sqlite3.DatabaseError) as error:
        fault = explain_fault(error)
        if fault is None or not control.is_aggregator_home():
            raise
        result = fail("store", fault.cause, "The aggregator can be opened.", fault.remedy)
        return {"ok": False, "probes": [{"host": "aggregator", **result._asdict()}], "hosts": []}


def _show(found: dict[str, Any], everything: bool) -> None:
    states = {host["host"]: host["state"] for host in found["hosts"]}
    by_host: dict[str, list[dict[str, Any]]] = {}
    for probe in found["probes"]:
        by_host.setdefault(probe["host"], []).append(probe)
    width = max(map(len, by_host))
    for host, probes in by_host.items():
        is_failing = any(probe["state"] == FAIL for probe in probes)
        print(f"{host:<{width}}  {states.get(host, 'failing' if is_failing else 'ok')}")
        shown = [p for p in probes if everything or p["state"] in probe_output.NEEDS_ATTENTION]
        probe_output.print_probes(shown, indent="  ")
