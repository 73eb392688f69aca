"""Print what an agent is given at its start in this project, whatever this host's recall mode."""

from __future__ import annotations

import argparse

from fleetmem.cli import packets
from fleetmem.host import settings
from fleetmem.host.recall import local

add_arguments = packets.add_arguments


def run(arguments: argparse.Namespace) -> None:
    chosen = settings.load()
    asker, room = packets.asker(arguments, chosen), packets.room(arguments)
    with packets.open_index() as index:
        packet = local.context(index, packets.reader(), asker, chosen, room)
    packets.show(packet, arguments, local.NO_CONTEXT)
