"""Serves a toolset on stdio, and leaves no process behind however the client goes away."""

import asyncio
import os
import sys
from contextlib import suppress
from typing import TextIO

import anyio
import psutil
from mcp.server.stdio import stdio_server

from kitfox_core import logs
from kitfox_core.settings import Settings
from kitfox_servers.lifetime import OpenTools, end_children, on_signals
from kitfox_servers.protocol import mcp_server
from kitfox_servers.toolkit import Toolset


async def _orphaned() -> None:
    """Return once the parent is gone. Stdin alone cannot tell: another process may hold its other end."""
    parent = os.getppid()
    while os.getppid() == parent:
        await asyncio.sleep(1)


def _take_stdout() -> TextIO:
    """Keep stdout for the protocol. Whatever else prints, at any time and from any child, goes to stderr."""
    wire = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n")
    os.dup2(2, 1)
    return wire


async def _speak(tools: Toolset, wire: TextIO) -> None:
    server = mcp_server(tools)
    async with stdio_server(stdout=anyio.wrap_file(wire)) as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())


async def _serve(open_tools: OpenTools, settings: Settings, wire: TextIO, owns_children: bool) -> None:
    stop = asyncio.Event()
    on_signals(stop.set)
    async with open_tools(settings) as tools:
        ends = [asyncio.create_task(end) for end in (_speak(tools, wire), stop.wait(), _orphaned())]
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        children = psutil.Process().children(recursive=True)
    if owns_children:
        end_children(children)  # a launch may have been under way
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):  # its reader may have gone with the client
            stream.flush()
    os._exit(0)  # the thread that reads stdin cannot be interrupted, and would hold up a normal exit


def serve_stdio(open_tools: OpenTools, settings: Settings, owns_children: bool = True) -> None:
    """Without `owns_children`, the processes that the tools started are left to end by themselves."""
    wire = _take_stdout()
    logs.configure(settings.logging.level)
    asyncio.run(_serve(open_tools, settings, wire, owns_children))
