"""Playwright speaks WebDriver BiDi only to a Firefox that it has started, so it is given a program to start."""

import asyncio
import os
import sys
from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path

from playwright.async_api import Browser, Playwright

# It says what Firefox would, and lives until its socket is closed.
_PROGRAM = """import os, socket
leash = socket.create_connection(("127.0.0.1", int(os.environ["LEASH"])))
print("WebDriver BiDi listening on", os.environ["RELAY"], flush=True)
leash.recv(1)"""


async def launch(
    playwright: Playwright, relay: str, downloads: Path, stack: AsyncExitStack
) -> tuple[Browser, Callable[[], None]]:
    """Also returns what ends the program, for which Playwright waits when it closes the browser."""
    leashes: list[asyncio.StreamWriter] = []
    server = await asyncio.start_server(lambda _, leash: leashes.append(leash), "127.0.0.1", 0)

    def end() -> None:
        server.close()
        for leash in leashes:
            leash.close()

    stack.callback(end)
    browser = await playwright.firefox.launch(
        channel="moz-firefox",
        executable_path=sys.executable,
        ignore_default_args=True,
        args=["-IS", "-c", _PROGRAM],
        env={**os.environ, "LEASH": server.sockets[0].getsockname()[1], "RELAY": relay.removesuffix("/session")},
        downloads_path=downloads,
        handle_sigint=False,
    )
    stack.push_async_callback(browser.close)
    return browser, end
