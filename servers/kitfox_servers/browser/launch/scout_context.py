"""A copy of a page's storage in which a site can be looked at and nothing can be changed.

The copy has no network: its proxy is a closed port. Each request that may be made is made by the browser's own
context, so a token that the site replaces is replaced in the user's cookies.
"""

import html
import socket
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any
from urllib.parse import urljoin

from playwright.async_api import BrowserContext, Error, Page, Request, Route

from kitfox_core import acting_words
from kitfox_core.errors import KitfoxError
from kitfox_servers.browser.injected import script
from kitfox_servers.browser.launch.engine import Engine

_STATIC, _DATA = ("script", "stylesheet", "font"), ("fetch", "xhr")
_MOST_REDIRECTS, _FETCH_MS = 5, 15_000
_OWN_HEADERS = ("cookie", "host", "connection", "accept-encoding")


class ScoutContext:
    """With the user's cookies it goes only where the user or the model has been. Without, to any plain address."""

    context: BrowserContext

    def __init__(self, engine: Engine, original: Page, drawing: Engine) -> None:
        """`drawing` is the browser in which the copy is made."""
        self._engine, self._original, self._drawing = engine, original, drawing
        self._closed_port = socket.socket()
        self._answers: dict[str, dict[str, Any]] = {}  # so that nothing is asked for twice
        self.has_cookies = True
        self._is_loading = False  # a page that has been visited, which may fetch what it did then
        self.is_offline = False
        self.withheld = 0  # pages and data that it was not given in its last step

    async def open(self) -> Page:
        engine, original, drawing = self._engine, self._original, self._drawing
        try:
            if not (browser := drawing.context.browser):
                raise Error("it has one context only")
            self._closed_port.bind(("127.0.0.1", 0))
            self.has_cookies = await engine.logins.has_cookies(original.url)
            # Only this page's storage: Playwright's own copy would visit every origin that the browser has been to.
            origin, items, agent = await original.evaluate(
                "[location.origin, Object.entries(localStorage), navigator.userAgent]"
            )
            stored = [{"origin": origin, "localStorage": [{"name": name, "value": value} for name, value in items]}]
            state: Any = {"cookies": await original.context.cookies(original.url), "origins": stored if items else []}
            options: dict[str, Any] = drawing.emulated | {"service_workers": "block", "accept_downloads": False}
            options |= {} if drawing is engine else {"user_agent": agent}  # a site may tie a login to it
            options["proxy"] = {"server": f"http://127.0.0.1:{self._closed_port.getsockname()[1]}"}
            self.context = await browser.new_context(**options, storage_state=state)
            await self.context.route("**/*", self._serve)
            if drawing.hooked:
                await self.context.add_init_script(script.source(preloaded=True))
            return await self.context.new_page()
        except BaseException as error:
            await self.close()
            if isinstance(error, Error):
                raise KitfoxError(f"This browser cannot open a scout tab ({error.message.splitlines()[0]}).") from None
            raise

    async def close(self) -> None:
        """Its pages are left first: Firefox drops a context's proxy before they have sent their last."""
        try:
            if hasattr(self, "context"):
                for page in self.context.pages if self._drawing.found.engine != "chromium" else []:
                    with suppress(Error):
                        await page.goto("about:blank", timeout=2000)
                await self.context.close()
        finally:
            self._closed_port.close()

    def begin(self, url: str = "") -> None:
        """Before a load of this address, or with none before a click."""
        self._is_loading, self.withheld = bool(url) and self._may_get(url, "document"), 0

    def _may_get(self, url: str, kind: str) -> bool:
        if kind in _STATIC or (kind in _DATA and self._is_loading):
            return kind in _STATIC or acting_words.is_safe_to_load(url)
        if (is_safe := self._engine.logins.may_load_again(url)) is not None:
            return is_safe
        return not self.has_cookies and acting_words.is_safe_to_load(url)

    def _passing(self, url: str) -> AbstractContextManager[None]:
        gate = self._engine.gate
        gate.check(url)
        return gate.passing(url) if gate.reach(self._original.url) == "private" else nullcontext()

    async def _get(self, request: Request, kind: str) -> dict[str, Any] | None:
        url, headers = request.url, {name: it for name, it in request.headers.items() if name not in _OWN_HEADERS}
        for _ in range(_MOST_REDIRECTS):
            if not self._may_get(url, kind):
                break
            with self._passing(url):
                if self._engine.relay and not await self._engine.gate.admits(url):  # the request has no proxy
                    break
                response = await self._original.context.request.get(
                    url, headers=headers, max_redirects=0, timeout=_FETCH_MS
                )
            try:
                if not (300 <= response.status < 400 and "location" in response.headers):
                    sent = response.headers.items()
                    kept = {name: it for name, it in sent if not name.startswith(("content-enc", "content-len"))}
                    return {"status": response.status, "headers": kept, "body": await response.body()}
                url, headers = urljoin(url, response.headers["location"]), {}
            finally:
                await response.dispose()
            if kind == "document":  # a browser follows a redirect without asking again
                onward = f'<meta http-equiv=refresh content="0; url={html.escape(url)}">'
                return {"content_type": "text/html", "body": onward} if self._may_get(url, kind) else None
        return None

    async def _serve(self, route: Route) -> None:
        request, answer = route.request, None
        kind = "document" if request.is_navigation_request() else request.resource_type.replace("document", "other")
        is_wanted = request.method == "GET" and kind in (*_STATIC, *_DATA, "document")
        if is_wanted and not self.is_offline:
            with suppress(Error, KitfoxError):
                answer = self._answers.get(request.url) or await self._get(request, kind)
        with suppress(Error):
            if answer:
                self._answers[request.url] = answer
                await route.fulfill(**answer)
            else:
                self.withheld += is_wanted and kind not in _STATIC
                await route.abort("aborted")
