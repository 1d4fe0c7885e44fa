"""An MCP server that is not kitfox's: on stdio, or on HTTP when given a port."""

import json
import sys

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("other", log_level="CRITICAL")


@server.tool(structured_output=False)
def echo(text: str, count: int = 1, loud: bool = False, tags: list[str] | None = None) -> str:
    """Repeat the arguments."""
    if count < 0:
        raise ToolError("count is negative")
    return json.dumps([text, count, loud, tags])


if __name__ == "__main__":
    if sys.argv[1:]:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
