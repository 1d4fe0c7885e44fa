"""Waits while the user works in a browser's window."""

import asyncio
import sys
from collections.abc import Awaitable, Callable

from kitfox.tools.user import read_line
from kitfox_servers.browser.browsing import Browsing

_LOOK_SECONDS = 0.2


async def until_enter(browser: Browsing, prompt: str, meanwhile: Callable[[], Awaitable[None]] | None = None) -> None:
    """Or until the window is closed. Without `meanwhile`, a pipe that has ended is no Enter."""
    entered = asyncio.create_task(read_line(prompt))
    try:
        while browser.tabs.open:
            if meanwhile:
                await meanwhile()
            if entered.done() and (entered.result() is not None or meanwhile or sys.stdin.isatty()):
                return
            for tab in list(browser.tabs.open.values())[:1]:
                await tab.browser.save()  # closing the window may end the browser, and its session cookies
            await asyncio.sleep(_LOOK_SECONDS)
    finally:
        entered.cancel()
