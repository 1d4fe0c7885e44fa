"""Loads pages, and moves through a tab's history."""

import asyncio
import re
import time
from contextlib import suppress

from playwright.async_api import Error, TimeoutError

from kitfox_core.errors import KitfoxError
from kitfox_core.settings.schema import ActingSettings
from kitfox_core.text import shorten
from kitfox_servers.browser import files
from kitfox_servers.browser.settling import NAVIGATION_SECONDS, Effect, Settling
from kitfox_servers.browser.snapshot import Snapshot
from kitfox_servers.browser.tab import Tab
from kitfox_servers.network.gate import LED_INSIDE

MOVES = ("back", "forward", "reload")
STALL_SECONDS = 8.0  # with no request under way, a navigation that has not committed by now never will
_ERROR_PAGE_SECONDS = 1.0  # from a failed request to the browser's page about it
_RETURN_SECONDS = 10.0
_SWAP_SECONDS = 5.0
_CAUSES = {
    "PROXY_AUTH": "the proxy did not let it through. Check browser.proxy",
    "CERT|SSL|SEC_ERROR": "its certificate or TLS setup is not valid. Try http:// if the site has no https",
    "INTERNET_DISCONNECTED|OFFLINE": "this machine is offline. Check its connection",
    "REDIRECT": "it redirects without end. Try another address",
}


def failure(tab: Tab, url: str, error: str) -> KitfoxError:
    code = re.search(r"(net::ERR|NS_ERROR|SEC_ERROR|SSL_ERROR)_\w+", error)
    known = (cause for pattern, cause in _CAUSES.items() if code and re.search(pattern, code[0]))
    cause = tab.gate.cause(url) or next(
        known, f"{code[0] if code else shorten(error, 100)}. Try again, or try another address"
    )
    return KitfoxError(f"Could not open {shorten(tab.mask(url), 100)}: {cause}.")


async def _move(tab: Tab, move: str, seconds: float = NAVIGATION_SECONDS) -> None:
    """Make one of the MOVES. Chromium turns them down, undone, while it swaps the page's process."""
    make = {"back": tab.page.go_back, "forward": tab.page.go_forward, "reload": tab.page.reload}[move]
    deadline = time.monotonic() + _SWAP_SECONDS
    while True:
        try:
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


async def _dead_end(tab: Tab, url: str, error: str, may_return: bool = True) -> KitfoxError:
    url = tab.failed.request.url if tab.failed else url
    return KitfoxError(f"{failure(tab, url, error)}{await _leave_error_page(tab, may_return)}")


async def arrive(tab: Tab, settling: Settling, effect: Effect, steered: bool = False) -> Snapshot:
    """Read the tab once an effect is over, noting whatever a view of it would not tell."""
    if (response := tab.traffic.response) and tab.passes.led_inside(response.request):
        tab.traffic.response, tab.download = None, []
        await tab.guard(tab.page.goto("about:blank"))
        raise KitfoxError(f"Could not open {shorten(tab.mask(response.url), 100)}: {LED_INSIDE}.")
    if tab.browser.remote:  # its connections do not pass the gate
        try:
            tab.gate.check(tab.page.url)
        except KitfoxError:
            await tab.guard(tab.page.goto("about:blank"))
            raise
    await files.receive(tab, settling.navigated, steered)
    if request := tab.traffic.navigation:
        raise KitfoxError(
            f"{shorten(tab.mask(request.url), 100)} has not answered yet. Wait and use read_tab, or navigate elsewhere."
        )
    if tab.traffic.navigation_error and not tab.file:
        raise await _dead_end(tab, "the next page", tab.traffic.navigation_error)
    if settling.navigated and not tab.file:
        await tab.check_size()
    if effect.invalid and not settling.navigated:
        tab.note(effect.invalid)
    if effect.busy:
        tab.note("The page is still busy; read_tab will show what comes later.")
    page = await tab.capture()
    if page.memo.get("type") == "application/pdf":
        await files.show_pdf(tab, tab.page.url)
        return await tab.capture()
    return page


async def _start(tab: Tab, target: str) -> None:
    """Wait only for the commit: some engines stop sending load events, and settling polls the document anyway."""
    if target in MOVES:
        await _move(tab, target)
    else:
        await tab.page.goto(target, wait_until="commit", timeout=NAVIGATION_SECONDS * 1000)


async def _stop_loading(tab: Tab) -> None:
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


async def _load(tab: Tab, target: str) -> None:
    """Camoufox now and then never commits a navigation. One to a URL is safe to start once more."""
    loading = tab.loading = tab.spawn(_start(tab, target))
    await tab.guard(asyncio.wait([loading], timeout=STALL_SECONDS), STALL_SECONDS + 5)
    if not (loading.done() or tab.traffic.navigation or tab.download or target in MOVES):
        await _stop_loading(tab)
        loading = tab.loading = tab.spawn(_start(tab, target))
    if not loading.done():
        await tab.guard(asyncio.wait([loading]), NAVIGATION_SECONDS + 5)
    loading.result()


async def go(tab: Tab, target: str, settings: ActingSettings) -> Snapshot:
    """Load a checked URL, or make one of the MOVES."""
    tab.gate.check(target)
    file, tab.file = tab.file, None
    if file and target == "reload":
        target = file.url
    elif file and target == "back" and tab.page.url not in (file.url, "about:blank"):  # the page is still underneath
        return await tab.capture()
    await _stop_loading(tab)
    settling, commits, failed = Settling(tab, settings), tab.commits, tab.failed
    try:
        with tab.passes.steering(tab.page, target):
            await _load(tab, target)
    except TimeoutError:
        raise KitfoxError(
            f"{shorten(target, 100)} did not answer in {NAVIGATION_SECONDS:.0f} s. Try again later."
        ) from None
    except Error as error:
        # A file, an empty error page or a redirect by script also ends this way, after a response.
        if tab.page.is_closed():
            raise
        if not settling.navigated or tab.traffic.navigation_error:
            if tab.failed is failed:  # the request's own event may come after this error
                await tab.traffic.changed(0.1)
            if tab.failed is failed:
                raise failure(tab, target, error.message) from None
            raise await _dead_end(tab, target, error.message, target not in MOVES) from None
    else:
        if tab.failed is failed and tab.commits != commits:  # a page from the browser's cache comes with no response
            tab.failed = None
    if target in ("back", "forward") and (tab.commits == commits or tab.page.url == "about:blank"):
        if tab.commits != commits:
            await tab.guard(_start(tab, "forward"))
        tab.file = file
        raise KitfoxError(f"There is no page to go {target} to. Use navigate with a URL.")
    return await arrive(tab, settling, await settling.wait(), steered=True)
