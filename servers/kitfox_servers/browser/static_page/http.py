"""Gets one URL through the gate, following redirects by hand so that nothing private follows them."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

import httpx2

from kitfox_core import __version__, sites
from kitfox_core.errors import KitfoxError
from kitfox_core.net import tls_context
from kitfox_core.text import shorten
from kitfox_servers.browser.static_page import NeedsBrowser
from kitfox_servers.network.gate import Gate
from kitfox_servers.reading import formats

_MAX_REDIRECTS = 10
_QUIET_SECONDS, _TOTAL_SECONDS = 10, 60
_HEADERS = {"User-Agent": f"Mozilla/5.0 (compatible; kitfox/{__version__})", "Accept": "text/html,*/*;q=0.8"}


@dataclass(frozen=True)
class Body:
    url: str
    status: int
    headers: httpx2.Headers
    data: bytes

    @property
    def type(self) -> str:
        return str(self.headers.get("content-type", ""))


class Visit:
    """The requests for one page. Cookies and a URL's credentials go only to the origin that they came with."""

    def __init__(
        self,
        gate: Gate,
        proxy: str,
        check: Callable[[str, str, bytes, int], object] = formats.check,
        headers: Callable[[str], Awaitable[dict[str, str]]] | None = None,
    ) -> None:
        """`check` may refuse a body by its URL, type, first bytes and size. `headers` gives more of them for a URL."""
        self._gate, self._check, self._headers = gate, check, headers
        self._transport = httpx2.AsyncHTTPTransport(proxy=proxy, verify=tls_context())
        self._cookies: dict[str, httpx2.Cookies] = {}
        self._logins: dict[str, httpx2.BasicAuth] = {}

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def get(self, url: str, behind: str = "") -> Body:
        """`behind` is the address that has led here, unless the URL was asked for."""
        try:
            async with asyncio.timeout(_TOTAL_SECONDS):
                for _ in range(_MAX_REDIRECTS):
                    body = await self._hop(url, behind)
                    if not (300 <= body.status < 400 and "location" in body.headers):
                        return body
                    behind, url = body.url, str(httpx2.URL(body.url).join(body.headers["location"]))
                    if not sites.origin_of(url).startswith("http"):
                        raise KitfoxError(f"{shorten(behind, 100)} redirects to something that is no web page.")
        except (TimeoutError, httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            if cause := self._gate.cause(url):
                raise KitfoxError(f"Could not open {shorten(url, 100)}: {cause}.") from None
            raise NeedsBrowser(f"plain HTTP failed: {error!r}") from None
        raise NeedsBrowser("it redirects without end")

    def _request(self, url: str) -> httpx2.Request:
        origin, parts = sites.origin_of(url), urlsplit(url)
        if parts.username:
            self._logins[origin] = httpx2.BasicAuth(unquote(parts.username), unquote(parts.password or ""))
        request = httpx2.Request(
            "GET",
            httpx2.URL(url).copy_with(userinfo=b"", raw_path=httpx2.URL(url).raw_path),
            headers=_HEADERS | {"Accept-Encoding": "gzip"},
            cookies=self._cookies.setdefault(origin, httpx2.Cookies()),
            extensions={"timeout": httpx2.Timeout(_QUIET_SECONDS).as_dict()},
        )
        return next(self._logins[origin].auth_flow(request)) if origin in self._logins else request

    async def _hop(self, url: str, behind: str) -> Body:
        request = self._request(url)
        request.headers.update(await self._headers(url) if self._headers else {})
        with self._gate.following(url, behind):
            response = await self._transport.handle_async_request(request)
        response.request, data = request, bytearray()
        try:
            self._cookies[sites.origin_of(url)].extract_cookies(response)
            if not response.has_redirect_location:
                kind, length = response.headers.get("content-type", ""), response.headers.get("content-length", "")
                self._check(url, kind, b"", int(length) if length.isdigit() else 0)
                async for piece in response.aiter_bytes():
                    data += piece
                    self._check(url, kind, bytes(data[:1024]), len(data))
        finally:
            await response.aclose()
        return Body(str(request.url), response.status_code, response.headers, bytes(data))
