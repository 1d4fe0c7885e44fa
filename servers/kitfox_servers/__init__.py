"""The MCP servers: browser and search."""
