"""Every tool, by name. A group of tools is a module with a `TOOLS` list; see `mcp.tool`.

A function's name and docstring are its tool's. Every session pays for the definitions, so a test
keeps them under 10 kB.
"""

from fleetmem.host.mcp.tools import fleet, graph, notes, project, read, write

TOOLS = {
    tool.name: tool for group in (read, write, project, notes, graph, fleet) for tool in group.TOOLS
}
