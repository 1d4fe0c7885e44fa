"""The requests of one tab: which are still awaited, which failed, and what the page itself was answered."""

import asyncio
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit
from weakref import WeakSet

from playwright.async_api import Page, Request, Response

from kitfox_core import sites
from kitfox_core.text import shorten

READING_METHODS = ("GET", "HEAD", "OPTIONS")
_PARTS = ("script", "stylesheet")  # a page that is read without its style sheets shows what they hide
_AWAITED = {"document", *_PARTS, "fetch", "xhr"}
_MAX_WRITES = 50
_NEVER_CONNECTED = re.compile(r"REFUSED|SOCKS|PROXY|NOT_RESOLVED|UNKNOWN_HOST|CERT|SEC_ERROR|CACHE_MISS|NOT_CACHED")
MAY_HAVE_GONE = "It may have gone through, so it was not sent again. Check on the site before you repeat it."
_BODY_SECONDS = 0.4  # a body that nobody reads never finishes, so it is awaited only this long after its headers


@dataclass
class Write:
    """A request that may change something on a server."""

    method: str
    path: str  # with the host, if that is not the page's
    is_own: bool  # it goes to the page's own site, and so is no analytics call
    repeats: bool  # the last write to this path sent the very same body
    status: int = 0  # 0 while there is no answer
    failed: bool = False

    def __str__(self) -> str:
        return f"{self.method} {shorten(self.path, 60)} ({self.status})"


class Traffic:
    def __init__(self, page: Page, denial: Callable[[str], str]) -> None:
        """`denial` says why the site rules have stopped the requests for a URL, if they have."""
        self._page, self._denial = page, denial
        self._pending: dict[Request, float] = {}  # to the time at which its headers came
        self._moved = asyncio.Event()
        self.navigation: Request | None = None  # of the main frame, not yet answered
        self.response: Response | None = None  # to the last one
        self.navigation_error = ""
        self.documents = 0  # that any of its frames has asked for
        self.failures: list[str] = []
        self._writes: dict[object, Write] = {}  # since the last reply, or still unanswered
        self._last_body = 0
        self._broken: Request | None = None
        self._excused: WeakSet[Request] = WeakSet()
        self.dropped = ""  # a write whose connection broke since the last reply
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

    def _is_same_host(self, request: Request) -> bool:
        return urlsplit(request.url).hostname == urlsplit(self._page.url).hostname

    def _is_own_write(self, request: Request) -> bool:
        return request.method != "GET" and self._is_same_host(request)

    def _path(self, request: Request) -> str:
        """With the host, if that is not the page's."""
        url = urlsplit(request.url)
        return url.path if self._is_same_host(request) else url.netloc + url.path

    def _wrote(self, request: Request) -> None:
        path = self._path(request)
        is_own = request.is_navigation_request() or sites.is_same_site(request.url, self._page.url)
        body = hash((request.method, request.url, request.post_data_buffer)) if request.post_data_buffer else 0
        if len(self._writes) >= _MAX_WRITES:
            del self._writes[next(iter(self._writes))]
        self._writes[request] = Write(request.method, path, is_own, bool(body) and body == self._last_body)
        self._last_body = body if is_own else self._last_body

    def sent_message(self, path: str) -> None:
        """A WebSocket gives no answer to a message, so its own status stands for one."""
        self._writes[object()] = Write("MESSAGE", path, True, False, 101)

    def excuse(self, request: Request) -> None:
        """It is a search, which does no harm twice."""
        self._excused.add(request)

    def withhold(self, request: Request) -> None:
        """It was stopped before it left."""
        self.excuse(request)
        self._writes.pop(request, None)
        self._last_body = 0
        self.navigation = None if request is self.navigation else self.navigation
        self._ended(request)

    def may_have_written(self, request: Request) -> bool:
        """Whether a server may have acted on a request that has no answer, or on one that redirected to it."""
        if earlier := request.redirected_from:
            return self.may_have_written(earlier)
        is_write = request.method not in READING_METHODS and request not in self._excused
        return is_write and not _NEVER_CONNECTED.search(request.failure or "")

    @property
    def is_cut_off(self) -> bool:
        """The connection broke while the page was coming."""
        return bool(self.response and self.response.request is self._broken)

    @property
    def has_writes(self) -> bool:
        return bool(self._writes)

    def take_writes(self) -> list[Write]:
        """An unanswered one is given again, once its answer has come."""
        writes = list(self._writes.values())
        self._writes = {request: it for request, it in self._writes.items() if not (it.status or it.failed)}
        return writes

    def _started(self, request: Request) -> None:
        if request.method not in READING_METHODS and request.resource_type not in ("ping", "beacon"):
            self._wrote(request)
        self.documents += request.resource_type == "document"
        if self._is_main(request):
            self.navigation = request
            if request.method == "GET" and not request.redirected_from:  # on a new page, the same body is a new write
                self._last_body = 0
        elif (request.resource_type in _AWAITED or self._is_own_write(request)) and len(self._pending) < 500:
            self._pending[request] = float("inf")
        self._moved.set()

    def _answered(self, response: Response) -> None:
        request = response.request
        if request in self._writes:
            self._writes[request].status = response.status
        if self._is_main(request):
            self.response = response
            if not (300 <= response.status < 400 and "location" in response.headers):
                self.navigation = None
                self._pending.clear()
        else:
            if response.status >= 400 and (request in self._pending or self._is_own_write(request)):
                self._note(request, f"HTTP {response.status}")
            if request in self._pending and request.resource_type not in ("document", *_PARTS):
                self._pending[request] = time.monotonic()
        self._moved.set()

    def _failed(self, request: Request) -> None:
        cancelled = any(word in (request.failure or "") for word in ("ABORTED", "BLOCKED_BY_CLIENT", "ERROR_ABORT"))
        if cancelled and self._denial(request.url):  # in the user's own browser, that is how they stop one
            cancelled = False
            self.excuse(request)
        if request in self._writes and not self._writes[request].status:
            self._writes[request].failed = True
        if self.response and request is self.response.request and not cancelled:
            self._broken = request
        if request is self.navigation:
            self.navigation, self.navigation_error = None, "" if cancelled else request.failure or "it failed"
        elif request in self._pending and not cancelled:
            self._note(request, "no answer")
            if (
                (write := self._writes.get(request))
                and write.is_own
                and write.failed
                and self.may_have_written(request)
            ):
                self.dropped = f"{write.method} {shorten(write.path, 60)}"
        self._ended(request)

    def _ended(self, request: Request) -> None:
        self._pending.pop(request, None)
        self._moved.set()

    def _note(self, request: Request, reason: str) -> None:
        """Failures that may concern the user: any write, and reads of data from the page's own site."""
        matters = request.method != "GET" or (self._is_same_host(request) and request.resource_type not in _PARTS)
        if matters and len(self.failures) < 3:
            self.failures.append(f"{request.method} {shorten(self._path(request), 60)} ({reason})")

    def busy(self, hooked: bool = False) -> bool:
        """With hooks, the page script follows each body, so a request is over with its headers."""
        since = time.monotonic() - (0 if hooked else _BODY_SECONDS)
        return any(answered > since for answered in self._pending.values())

    async def changed(self, seconds: float) -> None:
        """Wait for the next event, at most this long."""
        self._moved.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._moved.wait(), max(seconds, 0))
