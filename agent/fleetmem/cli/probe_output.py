"""Prints probes, for `verify` and `doctor`."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from fleetmem.cli import output
from fleetmem.core.plurals import counted
from fleetmem.core.probe_result import DOWN, FAIL, WARN

Probe = Mapping[str, Any]

NEEDS_ATTENTION = (FAIL, WARN, DOWN)
_MAX_NAME_WIDTH = 20


def print_probes(probes: Sequence[Probe], indent: str = "") -> None:
    width = min(max((len(probe["name"]) for probe in probes), default=0), _MAX_NAME_WIDTH)
    for probe in probes:
        state = probe["state"].upper() if probe["state"] == FAIL else probe["state"]
        print(f"{indent}{state:<7} {probe['name']:<{width}}  {probe['detail']}")
        for label in ("expected", "remedy"):
            if probe[label]:
                print(f"{indent}{'':<{width + 10}}{label.capitalize()}: {probe[label]}")


def conclude(probes: Sequence[Probe], as_json: bool, next_step: str = "") -> int:
    """Sums up, and returns the exit code."""
    failed = [probe for probe in probes if probe["state"] == FAIL]
    if not failed:
        if not as_json:
            notes = sum(probe["state"] in NEEDS_ATTENTION for probe in probes)
            verdict = "Nothing failed" if notes or next_step else "All is well"
            verdict += f", with {notes} to note" if notes else ""
            print(f"\n{verdict}: {counted(len(probes), 'probe')}. {next_step}".rstrip())
        return 0
    sys.stdout.flush()
    output.notice(f"fleetmem: {len(failed)} of {counted(len(probes), 'probe')} failed.")
    if as_json:  # the JSON may be going to a program
        first = failed[0]
        output.notice(f"{first['host']}, {first['name']}: {first['detail']} {first['remedy']}")
    return 1
