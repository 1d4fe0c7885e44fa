"""The requests of one tab: which are still awaited, which failed, and what the page itself was answered."""

import asyncio
import time
from contextlib import suppress
from urllib.parse import urlsplit

from playwright.async_api import Page, Request, Response

from kitfox_core.text import shorten

_AWAITED = {"document", "script", "fetch", "xhr"}
_BODY_SECONDS = 0.4  # a body that nobody reads never finishes, so it is awaited only this long after its headers


class Traffic:
    def __init__(self, page: Page, hooked: bool) -> None:
        self._page, self._hooked = page, hooked
        self._pending: dict[Request, float] = {}  # to the time at which it counts as done
        self._moved = asyncio.Event()
        self.navigation: Request | None = None  # of the main frame, not yet answered
        self.response: Response | None = None  # to the last one
        self.navigation_error = ""
        self.failures: list[str] = []
        self.sent = False  # a request other than GET, since the last reply
        page.on("request", self._started)
        page.on("response", self._answered)
        page.on("requestfinished", self._ended)
        page.on("requestfailed", self._failed)

    def begin(self) -> None:
        """From now on, await only what starts after this moment."""
        self._pending.clear()
        self.navigation_error = ""

    def _is_main(self, request: Request) -> bool:
        # Firefox counts the load of an <object> as a navigation of the page around it.
        is_page = request.resource_type == "document" and request.is_navigation_request()
        return is_page and request.frame == self._page.main_frame

    def _is_own_write(self, request: Request) -> bool:
        return request.method != "GET" and urlsplit(request.url).hostname == urlsplit(self._page.url).hostname

    def _started(self, request: Request) -> None:
        self.sent |= request.method != "GET"
        if self._is_main(request):
            self.navigation = request
        elif (request.resource_type in _AWAITED or self._is_own_write(request)) and len(self._pending) < 500:
            self._pending[request] = float("inf")
        self._moved.set()

    def _answered(self, response: Response) -> None:
        request = response.request
        if self._is_main(request):
            self.response = response
            if not (300 <= response.status < 400 and "location" in response.headers):
                self.navigation = None
                self._pending.clear()
        else:
            if response.status >= 400 and (request in self._pending or self._is_own_write(request)):
                self._note(request, f"HTTP {response.status}")
            if request in self._pending and request.resource_type not in ("document", "script"):
                # With hooks, the page's script follows the body.
                self._pending[request] = time.monotonic() + (0 if self._hooked else _BODY_SECONDS)
        self._moved.set()

    def _failed(self, request: Request) -> None:
        cancelled = any(word in (request.failure or "") for word in ("ABORTED", "BLOCKED_BY_CLIENT", "ERROR_ABORT"))
        if request is self.navigation:
            self.navigation, self.navigation_error = None, "" if cancelled else request.failure or "it failed"
        elif request in self._pending and not cancelled:
            self._note(request, "no answer")
        self._ended(request)

    def _ended(self, request: Request) -> None:
        self._pending.pop(request, None)
        self._moved.set()

    def _note(self, request: Request, reason: str) -> None:
        """Failures that may concern the user: any write, and reads of data from the page's own site."""
        url = urlsplit(request.url)
        own = url.hostname == urlsplit(self._page.url).hostname
        matters = request.method != "GET" or (own and request.resource_type != "script")
        if matters and len(self.failures) < 3:
            self.failures.append(
                f"{request.method} {shorten(url.path if own else url.netloc + url.path, 60)} ({reason})"
            )

    def busy(self) -> bool:
        return any(due > time.monotonic() for due in self._pending.values())

    async def changed(self, seconds: float) -> None:
        """Wait for the next event, at most this long."""
        self._moved.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._moved.wait(), max(seconds, 0))
