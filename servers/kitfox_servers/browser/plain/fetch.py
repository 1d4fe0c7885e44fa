"""From a URL to a snapshot, or to the finding that only the browser will do."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from typing import Any
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser

from kitfox_core.errors import KitfoxError
from kitfox_servers.browser.blocked import is_blocked
from kitfox_servers.browser.plain import NeedsBrowser, media, scripts, styles, walk
from kitfox_servers.browser.plain.http import Body, Visit
from kitfox_servers.browser.snapshot import Snapshot, from_document
from kitfox_servers.network.gate import Gate
from kitfox_servers.reading import formats

_MOST_SHEETS = 40
_GONE = (404, 410)  # any other refusal may be of this client, and not of a browser


class _Sheets:
    """A page's style rules in their order. They tell which text no person can see."""

    def __init__(self, visit: Visit, page_url: str) -> None:
        self._visit, self._page_url, self._left = visit, page_url, _MOST_SHEETS

    async def linked(self, base: str, href: str) -> list[Any]:
        self._left -= 1
        if self._left < 0 or href.startswith("data:"):
            raise NeedsBrowser("its styles are too tangled")
        with suppress(KitfoxError, ValueError):  # the browser would do without it too
            sheet = await self._visit.get(urljoin(base, href), self._page_url)
            if sheet.status < 400:
                return await self.written(sheet.url, formats.decode(sheet.data, sheet.type))
            if sheet.status not in _GONE:
                raise NeedsBrowser("its styles were refused")
        return []

    async def written(self, base: str, css: str) -> list[Any]:
        rules = await asyncio.to_thread(styles.parse, css)
        return [*await _in_order([self.linked(base, href) for href in styles.imports(rules)]), *rules]

    async def of(self, tree: LexborHTMLParser) -> list[Any]:
        base = tree.css_first("base[href]")
        url = urljoin(self._page_url, base.attrs.get("href") or "") if base else self._page_url
        nodes = tree.css("style, link[rel~=stylesheet i][href]:not([rel~=alternate]):not([disabled])")
        return await _in_order(
            [
                self.written(url, node.text()) if node.tag == "style" else self.linked(url, node.attrs["href"] or "")
                for node in nodes
                if media.applies(node.attrs.get("media") or "") and not (node.parent and node.parent.tag == "noscript")
            ]
        )


async def _in_order(loads: list[Awaitable[list[Any]]]) -> list[Any]:
    rules = []
    for loaded in await asyncio.gather(*loads, return_exceptions=True):
        if isinstance(loaded, BaseException):
            raise loaded
        rules += loaded
    return rules


async def _page(visit: Visit, body: Body) -> Snapshot:
    if (kind := formats.check(body.url, body.type, body.data[:1024], len(body.data))) != "html":
        return from_document(await asyncio.to_thread(formats.read_file, kind, body.data, body.type, body.url))
    tree = LexborHTMLParser(formats.decode(body.data, body.type, markup=True))
    rules = await _Sheets(visit, body.url).of(tree)

    def read() -> Snapshot:
        page = walk.read(tree, body.url, styles.Styles(tree, rules))
        if reason := "it is a bot check" if is_blocked(page, body.status) else scripts.reason_to_run(tree, page):
            raise NeedsBrowser(reason)
        return page

    return await asyncio.to_thread(read)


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
        return await _page(visit, body), body.status
