"""Somebody else's MCP server, with a tool whose name kitfox has too."""

import os

from mcp.server import MCPServer
from mcp_types import ToolAnnotations

server = MCPServer("notes")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def search(query: str) -> str:
    return f"{os.environ['WHO']} has no note on {query}"


@server.tool()
def erase() -> str:
    return "Erased"


server.run()
