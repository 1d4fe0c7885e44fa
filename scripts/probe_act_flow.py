#!/usr/bin/env python3
"""Open, read, type and submit, reread, use a stale ref and close, in one MCP connection to the browser server."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from inspect_any import root_cause, text_of
from mcp import Client, MCPError, StdioServerParameters
from probe_steps import Call, main

from kitfox_core.errors import KitfoxError
from kitfox_core.settings import Settings, child_environment
from kitfox_servers.toolkit import Reply


@asynccontextmanager
async def connect(settings: Settings) -> AsyncIterator[Call]:
    async def call(name: str, arguments: dict[str, Any]) -> Reply:
        result = await client.call_tool(name, arguments)
        return Reply(text_of(result), (result.meta or {}).get("kitfox", {}), result.is_error)

    arguments = ["-P", "-m", "kitfox_servers.browser"]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=child_environment(settings))
    try:
        async with Client(server, read_timeout_seconds=120) as client:
            yield call
    except (MCPError, ExceptionGroup) as error:
        raise KitfoxError(f"The browser server stopped answering: {root_cause(error)}") from None


if __name__ == "__main__":
    sys.exit(main(__doc__, connect))
