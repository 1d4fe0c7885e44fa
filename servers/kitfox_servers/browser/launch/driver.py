"""Notices when Playwright's driver dies. Playwright has no event for that, so this reads its internals."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psutil
from playwright.async_api import Playwright


def watch(playwright: Playwright, lost: Callable[[], None]) -> None:
    """Call it once the browser runs. A browser that outlived its driver would keep its memory and its profile."""
    transport: Any = playwright._impl_obj._connection._transport
    browsers: list[psutil.Process] = []
    with suppress(psutil.Error):
        browsers = psutil.Process(transport._proc.pid).children()

    def died(failure: "asyncio.Future[None]") -> None:
        if failure.cancelled() or not failure.exception():
            return
        lost()
        for browser in browsers:
            with suppress(psutil.Error):
                for process in [*browser.children(recursive=True), browser]:
                    with suppress(psutil.Error):
                        process.kill()

    transport.on_error_future.add_done_callback(died)
