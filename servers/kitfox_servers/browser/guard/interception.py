"""Passes a browser's requests to the guards of its tabs.

The route is on the whole context, since a tab's own would miss a form that opens a new tab, and a service worker.
It is there only while a guard is on, since it slows pages down and has broken some in Camoufox.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from playwright.async_api import BrowserContext, Error, Page, Request, Route

from kitfox_core import sites
from kitfox_servers.browser.guard.outgoing import MOST_BODY, Outgoing

Judge = Callable[[Request], Awaitable[bool]]

_DRAIN_SECONDS = 4


def outgoing_of(request: Request) -> Outgoing:
    headers, data = request.headers, request.post_data_buffer
    is_untold = not data and headers.get("content-length", "0") != "0"  # as in stock Firefox
    body = None if is_untold else (data or b"")[:MOST_BODY].decode(errors="replace")
    if request.is_navigation_request():
        return Outgoing(request.method, request.url, body, "page", headers)
    is_beacon = request.resource_type in ("ping", "beacon", "document")  # the last is stock Firefox's name for it
    return Outgoing(request.method, request.url, body, "beacon" if is_beacon else "script", headers)


class Interception:
    def __init__(self, context: BrowserContext) -> None:
        self._context = context
        self._judges: dict[Page, Judge] = {}  # the latest to act comes last
        self._paused: dict[asyncio.Event, Page | None] = {}  # each is set once the browser has its verdict
        self._is_routed, self._switching = False, asyncio.Lock()

    async def _switch(self) -> None:
        async with self._switching:
            if bool(self._judges) != self._is_routed:
                await (self._context.unroute if self._is_routed else self._context.route)("**/*", self._route)
                self._is_routed = not self._is_routed

    async def add(self, page: Page, judge: Judge) -> None:
        self._judges.pop(page, None)
        self._judges[page] = judge
        await self._switch()

    async def remove(self, page: Page) -> None:
        self._judges.pop(page, None)
        with suppress(Error):
            await self._switch()

    async def drain(self, page: Page) -> None:
        """Wait until none of a page's requests is paused. Chromium sends those that are when it is closed."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_DRAIN_SECONDS):
                while paused := [it for it, source in self._paused.items() if source is page]:
                    await paused[0].wait()

    async def _source(self, request: Request) -> Page | None:
        """The guarded page that a request comes from."""
        try:
            page = request.frame.page
        except Error:  # a service worker's, or a new tab's first
            sender = request.service_worker.url if request.service_worker else request.headers.get("referer", "")
            pages = [it for it in self._judges if any(sites.is_same_site(sender, frame.url) for frame in it.frames)]
            return next(reversed(pages or ([] if request.service_worker else list(self._judges))), None)
        is_form = request.is_navigation_request() and request.method != "GET"
        if page not in self._judges and (is_form or page.url in ("", "about:blank")):
            return await page.opener()
        return page

    async def _route(self, route: Route) -> None:
        is_free, decided = False, asyncio.Event()
        try:
            page = self._paused[decided] = await self._source(route.request)
            judge = self._judges.get(page) if page else None
            is_free = not judge or await judge(route.request)
        finally:
            with suppress(Error):  # the page has taken the request back
                await (route.fallback() if is_free else route.abort("aborted"))
            self._paused.pop(decided, None)
            decided.set()
