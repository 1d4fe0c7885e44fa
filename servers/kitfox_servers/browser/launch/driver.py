"""Runs Playwright's driver. Noticing its death and letting go of finished requests need Playwright's internals."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import psutil
from playwright._impl._connection import ChannelOwner
from playwright.async_api import BrowserContext, Playwright, Request, async_playwright

_STILL_NAMED_SECONDS = 60  # the driver names a page's request or a redirect again, in what follows from it


@asynccontextmanager
async def running() -> AsyncIterator[Playwright]:
    """Playwright's own start cannot be cancelled: it would leave the driver behind, and hold up the exit."""
    starting = asyncio.create_task(async_playwright().start())
    try:
        yield await asyncio.shield(starting)
    finally:
        await (await starting).stop()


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


def _leave_stub(owner: Any, parent: Any) -> None:
    """The driver will dispose of the object by its name some day, and fails if that names nothing."""
    stub: Any = ChannelOwner.__new__(ChannelOwner)
    stub._connection, stub._guid, stub._parent, stub._objects = owner._connection, owner._guid, parent, {}
    parent._objects[owner._guid] = owner._connection._objects[owner._guid] = stub
    for child in owner._objects.values():
        _leave_stub(child, stub)


def release_finished_requests(context: BrowserContext) -> None:
    """Playwright would keep 10,000 requests, with their responses, for as long as their tab is open."""

    def release(guid: str) -> None:
        if request := context._impl_obj._connection._objects.get(guid):  # else its tab has closed
            _leave_stub(request, request._parent)

    def finished(request: Request) -> None:
        response = request.existing_response
        leads_on = request.is_navigation_request() or not response or 300 <= response.status < 400
        asyncio.get_running_loop().call_later(_STILL_NAMED_SECONDS if leads_on else 0, release, request._impl_obj._guid)

    context.on("requestfinished", finished)
