"""The MCP server: `stdio` carries frames, `server` answers them, `tools` lists what it offers."""
