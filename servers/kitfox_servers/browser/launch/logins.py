"""What one browser knows of the user's logins, and of the addresses that are safe to load again with them."""

from contextlib import suppress
from urllib.parse import urldefrag

from playwright.async_api import BrowserContext, Error, Request

from kitfox_core import acting_words, sites
from kitfox_servers.browser.page.snapshot import Snapshot

_REMEMBERED = 5000


class Logins:
    def __init__(self, context: BrowserContext, is_lasting: bool, is_users: bool = False) -> None:
        """`is_lasting`: the context was there before kitfox, as a profile is, so any cookie may be a login.

        `is_users`: it is the user's running browser, which can be signed in to any site without a cookie.
        """
        self._context, self._is_lasting, self._is_users = context, is_lasting, is_users
        self._sites: set[str] = set()  # where a password was typed or a token sent
        self._offering: set[str] = set()  # the origins whose last page offered to sign in
        self._visited: dict[str, bool] = {}  # whether each may be loaded again
        context.on("request", self._requested)

    def _requested(self, request: Request) -> None:
        if request.resource_type not in ("fetch", "xhr"):
            return
        if "authorization" in request.headers:
            with suppress(Error):
                self.signed_in(request.frame.url)
        if request.method == "GET":
            self.visited(request.url)

    def signed_in(self, url: str) -> None:
        if origin := sites.origin_of(url):
            self._sites.add(origin)

    def saw(self, page: Snapshot) -> None:
        offers = any(acting_words.offers_sign_in(it.label) for it in page.controls[:300] if len(it.label) < 20)
        (self._offering.add if offers else self._offering.discard)(sites.origin_of(page.url))

    def has_signed_in(self, url: str) -> bool:
        return self._is_users or any(sites.is_same_site(url, origin) for origin in self._sites)

    async def has_cookies(self, url: str) -> bool:
        return self.has_signed_in(url) or bool(await self._context.cookies(url))

    async def is_signed_in(self, url: str) -> bool:
        """With no sign of a login, a session's cookie still counts, unless the site offers to sign in."""
        if self.has_signed_in(url):
            return True
        cookies = await self._context.cookies(url)
        if self._is_lasting or not cookies:
            return bool(cookies)
        is_visitor = sites.origin_of(url) in self._offering
        return not is_visitor and any(it["expires"] < 0 or it["httpOnly"] for it in cookies)

    def visited(self, url: str, title: str = "", has_acted: bool = False) -> None:
        """The user or the model has been there. One that has acted, or may make a record, is barred for good."""
        page = urldefrag(url).url
        if url not in self._visited or has_acted:
            is_safe = not has_acted and acting_words.is_safe_to_load(page, title)
            self._visited[page] = self._visited[url] = is_safe and self._visited.get(page, True)
        while len(self._visited) > _REMEMBERED:
            del self._visited[next(iter(self._visited))]

    def may_load_again(self, url: str) -> bool | None:
        """None for an address that nobody has been to."""
        return self._visited.get(urldefrag(url).url) and self._visited.get(url)
