#!/usr/bin/env python3
"""Open, read, type and submit, reread, use a stale ref and close, on the browser engine in this process: no MCP."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from probe_steps import Call, main

from kitfox_core.settings import Settings
from kitfox_servers.browser.tools import open_tools


@asynccontextmanager
async def connect(settings: Settings) -> AsyncIterator[Call]:
    async with open_tools(settings) as tools:
        yield tools.call


if __name__ == "__main__":
    sys.exit(main(__doc__, connect))
