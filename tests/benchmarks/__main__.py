"""Measures fleetmem against its speed targets. docs/performance.md gives the method."""

import argparse
import sys
from pathlib import Path

from tests.benchmarks import corpora
from tests.benchmarks.measuring import WrongResult
from tests.benchmarks.report import Report
from tests.benchmarks.rows import LARGE, USUAL, Rows


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument(
        "--large", action="store_true", help="add ten times the size, 50 hosts, and all embedding"
    )
    parser.add_argument(
        "--rows", nargs="+", choices=USUAL + LARGE, default=USUAL, help="measure only these"
    )
    parser.add_argument("--runs", type=int, default=21, help="of each short command (default: 21)")
    parser.add_argument(
        "--cache",
        type=Path,
        default=corpora.default_cache(),
        help="for corpora and scratch homes (default: %(default)s)",
    )
    arguments = parser.parse_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    if sys.platform != "linux":
        sys.exit("The benchmarks read /proc, so they need Linux.")
    report = Report()
    try:
        with Rows(report, arguments.cache.resolve(), arguments.runs) as rows:
            for name in dict.fromkeys([*arguments.rows, *(LARGE if arguments.large else ())]):
                rows.measure(name)
    except WrongResult as fault:
        sys.exit(f"Wrong result: {fault}")
    print(f"\n{report.missed} target(s) missed." if report.missed else "\nEvery target is met.")


main()
