"""The tools that say how the machines are, and what was done to them."""

from __future__ import annotations

from functools import partial

from fleetmem.core.session import shorten
from fleetmem.host import logbook_text
from fleetmem.host.fleet_status import describe
from fleetmem.host.mcp.caller import Caller
from fleetmem.host.mcp.replies import ROOM_BYTES
from fleetmem.host.mcp.tool import READS, Argument, Tool
from fleetmem.host.recall import local, packet, reached

_COMMAND_CHARS = 2000
_ENTRY_CHARS = 250  # besides its command, with a share of the headings


def fleet_status(caller: Caller) -> str:
    """Say which hosts are behind or failing, and why."""
    return describe()


def changes(
    caller: Caller, machine: str | None = None, since: str | None = None, all: bool = False
) -> str:
    """List the commands that changed a machine, newest first."""
    names = (reached.names_of(machine)[1] or [machine]) if machine else []
    with local.require_index() as index:
        found = index.logbook(names, logbook_text.beginning(since), with_looks=all)
        if not found:
            everything = partial(index.logbook, with_looks=True)
            return logbook_text.why_none(machine, names, everything, is_host=True)
    shown, room = [], ROOM_BYTES
    for entry in found:
        if len(entry.command) > _COMMAND_CHARS:
            entry = entry._replace(command=f"{shorten(entry.command, _COMMAND_CHARS)} [cut]")
        room -= len(entry.command) + _ENTRY_CHARS
        if room < 0:
            break
        shown.append(entry)
    lines = [packet.unframed(line) for line in logbook_text.lines(shown)]
    if older := len(found) - len(shown):
        lines.append(f"{older} older ones are left out; `fleetmem changes` prints them all.")
    return "\n".join([packet.OPENING, *lines, packet.CLOSING])


TOOLS = [
    Tool(fleet_status, READS, slow=True),
    Tool(
        changes,
        READS,
        [Argument("machine"), Argument("since", "e.g. 7d"), Argument("all", "Looks too.", bool)],
    ),
]
