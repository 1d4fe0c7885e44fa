"""Lets a request reach a private address unless a public web page has caused it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from weakref import WeakSet

from playwright.async_api import BrowserContext, Error, Frame, Page, Request, WebSocket

from kitfox_core import sites
from kitfox_servers.network.gate import Gate


class PrivateRequestGrants:
    def __init__(self, gate: Gate, context: BrowserContext) -> None:
        self._gate, self._context = gate, context
        self._steered: dict[Page, sites.Target | None] = {}
        self._unvouched: WeakSet[Request] = WeakSet()
        context.on("request", self._requested)
        context.on("response", lambda response: gate.passes.revoke(response.request))
        context.on("requestfailed", gate.passes.revoke)
        context.on("page", self._watch_sockets)

    @contextmanager
    def steering(self, page: Page, url: str) -> Iterator[None]:
        """A tool sends the page to a URL, or through its history."""
        self._steered[page] = sites.target_of(url)
        try:
            yield
        finally:
            self._steered.pop(page, None)

    def led_inside(self, request: Request) -> bool:
        """Whether a public page took a tab to a private address, as it can in a browser that does not use the gate."""
        target = sites.target_of(request.url)
        is_private = self._gate.reach(request.url) == "private"
        return bool(request in self._unvouched and is_private and target and not self._gate.rules.trusts(target))

    def _watch_sockets(self, page: Page) -> None:
        def opened(socket: WebSocket) -> None:
            if self._is_inside(page.frames):
                self._gate.passes.grant_socket(socket.url)
            else:
                self._gate.passes.veto(socket, socket.url)
                socket.on("close", self._gate.passes.revoke)

        page.on("websocket", opened)

    def _requested(self, request: Request) -> None:
        if not self._is_trusted(request):
            self._unvouched.add(request)
            self._gate.passes.veto(request, request.url)
        elif "sec-websocket-version" in request.headers:  # stock Firefox reports a socket as a request
            self._gate.passes.grant_socket(request.url)
        else:
            self._gate.passes.grant(request, request.url)

    def _is_inside(self, frames: list[Frame]) -> bool:
        return all(self._gate.reach(frame.url) != "public" for frame in frames)

    def _is_trusted(self, request: Request) -> bool:
        if earlier := request.redirected_from:
            return self._gate.reach(earlier.url) == "private" and not self.led_inside(earlier)
        with suppress(Error):  # a worker's request and a popup's first have no frame
            frames = [request.frame]
            while parent := frames[-1].parent_frame:
                frames.append(parent)
            if request.is_navigation_request() and len(frames) == 1:
                if self._steered.get(frames[0].page, "") in (None, sites.target_of(request.url)):
                    return True
                frames = frames[0].page.frames  # any of them can send the tab elsewhere
            if any(self._gate.reach(frame.url) for frame in frames):
                return self._is_inside(frames)
        return self._is_inside([frame for page in self._context.pages for frame in page.frames])
