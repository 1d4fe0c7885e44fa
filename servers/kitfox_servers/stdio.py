"""Serves a toolset on stdio, and leaves no process behind however the client goes away."""

import asyncio
import os
import signal
import sys
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress

import psutil
from mcp.server.stdio import stdio_server

from kitfox_core import logs
from kitfox_core.settings import Settings
from kitfox_servers.toolkit import Toolset

OpenTools = Callable[[Settings], AbstractAsyncContextManager[Toolset]]


async def _orphaned() -> None:
    """Return once the parent is gone. Stdin alone cannot tell: another process may hold its other end."""
    parent = os.getppid()
    while os.getppid() == parent:
        await asyncio.sleep(1)


async def _speak(tools: Toolset) -> None:
    server = tools.server()
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())


async def _serve(open_tools: OpenTools, settings: Settings) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        with suppress(NotImplementedError):  # Windows
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with open_tools(settings) as tools:
        ends = [asyncio.create_task(end) for end in (_speak(tools), stop.wait(), _orphaned())]
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        children = psutil.Process().children(recursive=True)
    for child in children:
        with suppress(psutil.Error):
            child.kill()
    sys.stderr.flush()
    os._exit(0)  # the thread that reads stdin cannot be interrupted, and would hold up a normal exit


def serve_stdio(open_tools: OpenTools, settings: Settings) -> None:
    logs.configure(settings.logging.level)
    asyncio.run(_serve(open_tools, settings))
