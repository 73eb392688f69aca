"""Save the store, keys and enrolments to one file. Back the vault up too: memory lives there."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from fleetmem.core import control
from fleetmem.core.errors import FleetmemError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        nargs="?",
        metavar="FILE",
        help="a new file, a folder, or - for stdout; by default, the backup folder",
    )


def run(arguments: argparse.Namespace) -> None:
    control.require_aggregator_home()
    from fleetmem.aggregator import settings
    from fleetmem.aggregator.backup import bundle, history, nightly

    if arguments.file == "-":
        if sys.stdout.isatty():
            raise FleetmemError("A backup is binary.", "Redirect it: fleetmem backup - > FILE")
        bundle.write(sys.stdout.buffer)
        sys.stdout.flush()
        history.record("stdout")
        return
    path = Path(arguments.file or settings.load().backup.place).expanduser().absolute()
    if path.is_dir() or not arguments.file or arguments.file.endswith("/"):
        path /= nightly.file_name("fleetmem")
    elif path.exists():
        raise FleetmemError(f"{path} already exists.", "Name a new file, or a folder.")
    bundle.save(path)
    print(path)
