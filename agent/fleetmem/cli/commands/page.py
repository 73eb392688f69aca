"""Print a link that signs in to the status page. Whoever has it can read all of the memory."""

from __future__ import annotations

import argparse

from fleetmem.cli import deployed
from fleetmem.core import control
from fleetmem.core.errors import FleetmemError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def run(arguments: argparse.Namespace) -> None:
    control.require_aggregator_home()
    print(deployed.call(link))


def link() -> str:
    try:
        # Only the running one knows its port, and a token that it was given in a variable.
        return str(control.call("web.link"))
    except control.NotRunning:
        raise FleetmemError(
            "The aggregator is not running, so there is no page.",
            control.how_to_start(),
        ) from None
