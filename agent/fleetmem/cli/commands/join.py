"""Make this host's key and pin the aggregator's. Prints the public half; does not connect."""

from __future__ import annotations

import argparse

from fleetmem.cli import output
from fleetmem.host import enrolment


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "addresses",
        nargs="+",
        metavar="ADDR:PORT",
        help="the aggregator; several are tried in order, and an alias in ~/.ssh/config will do",
    )
    parser.add_argument(
        "--server-key", required=True, metavar="PUBLIC_KEY", help="from `fleetmem hosts server-key`"
    )


def run(arguments: argparse.Namespace) -> None:
    print(enrolment.join(arguments.addresses, arguments.server_key), flush=True)
    output.notice("Enrol it on the aggregator with `fleetmem hosts add NAME --key KEY`, then sync.")
