"""Offers a toolset over MCP. The SDK is slow to import, so the tools themselves do without it."""

import base64
from typing import Any

import mcp_types as types
from mcp.server import Server, ServerRequestContext

from kitfox_core import __version__
from kitfox_servers.toolkit import Tool, Toolset, current_request


def _listing(tool: Tool) -> types.Tool:
    destructive = None if tool.read_only else tool.destructive
    hints = types.ToolAnnotations(read_only_hint=tool.read_only, destructive_hint=destructive)
    return types.Tool(name=tool.name, description=tool.description, input_schema=tool.input_schema, annotations=hints)


def mcp_server(tools: Toolset) -> Server[Any]:
    async def list_tools(_: ServerRequestContext[Any, Any], __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(_listing, tools.listed)))

    async def call_tool(
        context: ServerRequestContext[Any, Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        current_request.set(context)
        reply = await tools.call(params.name, params.arguments or {})
        content: list[types.ContentBlock] = [types.TextContent(type="text", text=reply.text)]
        if reply.image:
            content.append(types.ImageContent(data=base64.b64encode(reply.image).decode(), mime_type="image/png"))
        meta = {"kitfox": reply.meta} if reply.meta else None
        return types.CallToolResult(content=content, is_error=reply.error, _meta=meta)

    return Server(tools.name, version=__version__, on_list_tools=list_tools, on_call_tool=call_tool)
