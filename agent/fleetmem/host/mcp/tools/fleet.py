"""The tool that says how the fleet is doing."""

from __future__ import annotations

from fleetmem.host.fleet_status import describe
from fleetmem.host.mcp.caller import Caller
from fleetmem.host.mcp.tool import READS, Tool


def fleet_status(caller: Caller) -> str:
    """Say which hosts are behind or failing, and why."""
    return describe()


TOOLS = [Tool(fleet_status, READS, slow=True)]
