"""Starts a navigation, restarts one that stalls, and explains one that fails."""

import asyncio
import re
import time
from contextlib import suppress

from playwright.async_api import Error, TimeoutError

from kitfox_core import sites
from kitfox_core.errors import KitfoxError
from kitfox_core.text import shorten
from kitfox_servers.browser.tabs.tab import Tab
from kitfox_servers.browser.tabs.traffic import MAY_HAVE_GONE
from kitfox_servers.network.gate import NOTHING_ANSWERS
from kitfox_servers.network.rules import NO_SUCH_HOST
from kitfox_servers.toolkit import ToolError

NAVIGATION_SECONDS = 30.0
MOVES = ("back", "forward", "reload")
STALL_SECONDS = 8.0  # with no request under way, a navigation that has not committed by now never will
_ERROR_PAGE_SECONDS = 1.0  # from a failed request to the browser's page about it
_RETURN_SECONDS = 10.0
_SWAP_SECONDS = 5.0
_CAUSES = {
    "PROXY_AUTH": "the proxy did not let it through. Check browser.proxy",
    "CERT|SSL|SEC_ERROR": "its certificate or TLS setup is not valid. Try http:// if the site has no https",
    "CONNECTION_REFUSED": NOTHING_ANSWERS,
    "NAME_NOT_RESOLVED|UNKNOWN_HOST": NO_SUCH_HOST,
    "INTERNET_DISCONNECTED|OFFLINE": "this machine is offline. Check its connection",
    "REDIRECT": "it redirects without end. Try another address",
}


def login_advice(url: str) -> str:
    scheme, _, host = (origin := sites.origin_of(url)).partition("://")
    return (
        f"The site asks for a login (HTTP 401). The user can store its password with `kitfox secret set NAME "
        f"{origin}`; then open {scheme}://USER:{{{{secret:NAME}}}}@{host}/"
    )


def failure(tab: Tab, url: str, error: str) -> KitfoxError:
    if "INVALID_AUTH_CREDENTIALS" in error:
        return KitfoxError(login_advice(url))
    code = re.search(r"(net::ERR|NS_ERROR|SEC_ERROR|SSL_ERROR)_\w+", error)
    known = (cause for pattern, cause in _CAUSES.items() if code and re.search(pattern, code[0]))
    cause = tab.gate.cause(url) or next(
        known, f"{code[0] if code else shorten(error, 100)}. Try again, or try another address"
    )
    return KitfoxError(f"Could not open {shorten(tab.mask(url), 100)}: {cause}.")


async def _follows_blank_page(tab: Tab) -> bool:
    """Chromium keeps a new tab's blank page in its history. Going back to it would lose what was typed."""
    if tab.engine != "chromium":
        return False
    session = await tab.page.context.new_cdp_session(tab.page)
    try:
        history = await session.send("Page.getNavigationHistory")
    finally:
        tab.spawn(session.detach())  # it waits for the page, which may be busy
    earlier = history["entries"][: history["currentIndex"]]
    return bool(earlier) and earlier[-1]["url"] == "about:blank"


async def _move(tab: Tab, move: str, seconds: float = NAVIGATION_SECONDS) -> None:
    """Make one of the MOVES. Chromium turns them down, undone, while it swaps the page's process."""
    make = {"back": tab.page.go_back, "forward": tab.page.go_forward, "reload": tab.page.reload}[move]
    deadline = time.monotonic() + _SWAP_SECONDS
    while True:
        try:
            if not (move == "back" and await _follows_blank_page(tab)):
                await make(wait_until="commit", timeout=seconds * 1000)
            return
        except Error as error:
            if "Not attached" not in error.message or time.monotonic() > deadline:
                raise
        await asyncio.sleep(0.05)


async def _leave_error_page(tab: Tab, may_return: bool) -> str:
    """Take the tab back from the browser's error page where that is safe, and say where it is."""
    trip, deadline = tab.failed, time.monotonic() + _ERROR_PAGE_SECONDS
    if not trip or trip.origin == "about:blank":
        return ""
    while not await tab.shows_error_page():
        if time.monotonic() > deadline:
            return ""
        await tab.traffic.changed(0.02)
    # A request for the page's own address takes its place in the history.
    if may_return and trip.can_return and trip.origin != trip.request.url:
        with suppress(Error):
            await tab.guard(_move(tab, "back", _RETURN_SECONDS))
        if tab.page.url.startswith("http") and not await tab.shows_error_page():
            tab.failed = None
            return f" The tab went back to {shorten(tab.url, 100)}; read_tab gives its refs anew."
    return " The tab shows no page now."


async def dead_end(tab: Tab, url: str, error: str, may_return: bool = True) -> KitfoxError:
    url = tab.failed.request.url if tab.failed else url
    if tab.failed and tab.traffic.may_have_written(tab.failed.request):
        text = f"The connection broke after the form was sent to {shorten(tab.mask(url), 100)}. {MAY_HAVE_GONE}"
        return ToolError(f"{text}{await _leave_error_page(tab, may_return)}", dropped=text)
    return KitfoxError(f"{failure(tab, url, error)}{await _leave_error_page(tab, may_return)}")


async def start(tab: Tab, target: str) -> None:
    """Wait only for the commit: some engines stop sending load events, and the waiter polls the document anyway."""
    if target in MOVES:
        answers = tab.hold.answers
        try:
            await _move(tab, target)
        except TimeoutError:
            await tab.hold.answered()
            if tab.hold.answers == answers or tab.hold.refused:
                raise
            await tab.page.wait_for_event("framenavigated", timeout=NAVIGATION_SECONDS * 1000)  # the user took long
    else:
        await tab.page.goto(target, wait_until="commit", timeout=NAVIGATION_SECONDS * 1000)


async def stop_loading(tab: Tab) -> None:
    """End a navigation that is still in flight: in Camoufox a second one would fail both."""
    loading = tab.loading if tab.loading and not tab.loading.done() else None
    # Chromium lets the new one take over, and runs no script while one is pending.
    if tab.engine != "chromium" and (loading or tab.traffic.navigation):
        with suppress(Error, asyncio.TimeoutError):
            await tab.guard(asyncio.wait_for(tab.page.evaluate("window.stop()"), 2))
        if loading:
            await tab.guard(asyncio.wait([loading], timeout=1))
    if loading:
        loading.cancel()


async def load(tab: Tab, target: str) -> None:
    """Camoufox now and then never commits a navigation. One to a URL is safe to start once more."""
    loading = tab.loading = tab.spawn(start(tab, target))
    await tab.guard(asyncio.wait([loading], timeout=STALL_SECONDS), STALL_SECONDS + 5)
    if not (loading.done() or tab.traffic.navigation or tab.download or target in MOVES):
        await stop_loading(tab)
        loading = tab.loading = tab.spawn(start(tab, target))
    if not loading.done():
        await tab.guard(asyncio.wait([loading]), NAVIGATION_SECONDS + 5)
    loading.result()
