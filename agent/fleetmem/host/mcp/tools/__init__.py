"""Every tool, by name. A group of tools is a module with a `TOOLS` list; see `mcp.tool`."""

from fleetmem.host.mcp.tools import finding, fleet, graph, notes, project, storing

TOOLS = {
    tool.name: tool
    for group in (finding, storing, project, notes, graph, fleet)
    for tool in group.TOOLS
}
