"""From a URL to a snapshot, or to the finding that only the browser will do."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing

from kitfox_servers.browser.page.bot_checks import is_blocked
from kitfox_servers.browser.page.snapshot import Snapshot
from kitfox_servers.browser.static_page import NeedsBrowser, simple_html
from kitfox_servers.browser.static_page.files import snapshot_of
from kitfox_servers.browser.static_page.http import Body, Visit
from kitfox_servers.network.gate import Gate
from kitfox_servers.reading import formats

_GONE = (404, 410)  # any other refusal may be of this client, and not of a browser


def _page(body: Body) -> Snapshot:
    if (kind := formats.check(body.url, body.type, body.data[:1024], len(body.data))) != "html":
        return snapshot_of(formats.read_file(kind, body.data, body.type, body.url))
    page = simple_html.read(formats.decode(body.data, body.type)[1], body.url)
    if is_blocked(page, body.status):
        raise NeedsBrowser("it is a bot check")
    return page


async def fetch(gate: Gate, url: str, has_login: Callable[[str], Awaitable[bool]]) -> tuple[Snapshot, int]:
    """The page and its HTTP status. `has_login` tells whether the browser would be someone at a URL."""
    if await has_login(url):
        raise NeedsBrowser("the browser has cookies for it")
    async with aclosing(Visit(gate, await gate.url())) as visit:
        body = await visit.get(url)
        if (body.status >= 300 and body.status not in _GONE) or "refresh" in body.headers or not body.data:
            raise NeedsBrowser(f"it answered HTTP {body.status}")
        if body.url != url and await has_login(body.url):
            raise NeedsBrowser("the browser has cookies for it")
        return await asyncio.to_thread(_page, body), body.status
