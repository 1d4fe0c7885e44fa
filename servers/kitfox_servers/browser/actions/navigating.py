"""Goes to a page, and reads the page at which a navigation or an action has arrived."""

import re

from playwright.async_api import Error, TimeoutError

from kitfox_core.errors import KitfoxError
from kitfox_core.settings.schema import ActingSettings
from kitfox_core.text import shorten
from kitfox_servers.browser.actions.waiting import Effect, EffectWaiter
from kitfox_servers.browser.page.snapshot import Snapshot
from kitfox_servers.browser.tabs import encoding, file_responses, navigation
from kitfox_servers.browser.tabs.capturing import capture
from kitfox_servers.browser.tabs.tab import CUT_OFF, STILL_BUSY, Tab
from kitfox_servers.browser.tabs.traffic import MAY_HAVE_GONE
from kitfox_servers.network.passes import LED_INSIDE
from kitfox_servers.toolkit import ToolError

_REFRESH = re.compile(r"\s*(\d{1,9})[\d.]*\s*[;,]\s*(?:url\s*=\s*)?['\"]?([^'\"]+)", re.I)
_FOLLOWED_SECONDS = 3


async def arrive(tab: Tab, waiter: EffectWaiter, effect: Effect, steered: bool = False, hops: int = 3) -> Snapshot:
    """Read the tab once an effect is over, noting whatever a view of it would not tell."""
    if (response := tab.traffic.response) and tab.grants.led_inside(response.request):
        tab.traffic.response, tab.download = None, []
        await tab.guard(tab.page.goto("about:blank"))
        raise KitfoxError(f"Could not open {shorten(tab.mask(response.url), 100)}: {LED_INSIDE}.")
    if tab.browser.remote:  # its connections do not pass the gate
        try:
            tab.gate.check(tab.page.url)
        except KitfoxError:
            await tab.guard(tab.page.goto("about:blank"))
            raise
    await file_responses.receive(tab, waiter.navigated, steered)
    if request := tab.traffic.navigation:
        if tab.traffic.may_have_written(request):
            text = f"{shorten(tab.mask(request.url), 100)} has not answered the form yet. {MAY_HAVE_GONE}"
            raise ToolError(text, dropped=text)
        raise KitfoxError(
            f"{shorten(tab.mask(request.url), 100)} has not answered yet. Wait and use read_tab, or navigate elsewhere."
        )
    if tab.traffic.navigation_error and not tab.file:
        raise await navigation.dead_end(tab, "the next page", tab.traffic.navigation_error)
    if waiter.navigated and not tab.file:
        await tab.check_size()
    if effect.invalid and not waiter.navigated:
        tab.problem = effect.invalid
        tab.note(effect.invalid)
    if waiter.navigated and not tab.file and tab.traffic.is_cut_off:
        tab.note(f"{CUT_OFF} Its last value may be half. Reload it.")
    if effect.busy:
        tab.note(STILL_BUSY)
    page = await capture(tab, changes_only=not waiter.navigated)
    if not (tab.scout or tab.resent or tab.file) and tab.status < 400:
        tab.browser.logins.saw(page)
        tab.browser.logins.visited(tab.page.url, page.title if waiter.navigated else "")
    refusal = tab.traffic.response if waiter.navigated and tab.status == 401 else None
    if refusal and re.match(r"(?i)basic|digest", refusal.headers.get("www-authenticate", "")):
        tab.note(navigation.login_advice(refusal.url))
    headers = tab.traffic.response.headers if waiter.navigated and tab.traffic.response else {}
    if waiter.navigated and (refresh := _REFRESH.match(page.memo.get("refresh") or headers.get("refresh", ""))):
        onward, seconds = EffectWaiter(tab, waiter.settings), float(refresh[1])
        if hops and seconds <= _FOLLOWED_SECONDS and await onward.navigation_starts(seconds + 1):
            return await arrive(tab, onward, await onward.wait(), steered, hops - 1)
        tab.note(f"This page redirects to {shorten(refresh[2], 100)} after {seconds:g} s.")
    if waiter.navigated and page.memo.get("encoding", "UTF-8") != "UTF-8" and not page.is_ascii:
        again = EffectWaiter(tab, waiter.settings)
        if await encoding.redecode(tab):
            await again.wait()
            page = await capture(tab)
    if page.memo.get("type") == "application/pdf":
        await file_responses.show_pdf(tab, tab.page.url)
        return await capture(tab)
    return page


async def go(tab: Tab, target: str, settings: ActingSettings, may_retry: bool = True) -> Snapshot:
    """Load a checked URL, or make a move through the history."""
    tab.gate.check(target)
    file, tab.file = tab.file, None
    if file and target == "reload":
        target = file.url
    elif file and target == "back" and tab.page.url not in (file.url, "about:blank"):  # the page is still underneath
        return await capture(tab)
    await navigation.stop_loading(tab)
    waiter, commits, failed = EffectWaiter(tab, settings), tab.commits, tab.failed
    try:
        with tab.grants.steering(tab.page, target):
            await navigation.load(tab, target)
    except TimeoutError:
        raise KitfoxError(
            f"{shorten(target, 100)} did not answer in {navigation.NAVIGATION_SECONDS:.0f} s. Try again later."
        ) from None
    except Error as error:
        # A file, an empty error page or a redirect by script also ends this way, after a response.
        if tab.page.is_closed():
            raise
        if not waiter.navigated or tab.traffic.navigation_error:
            if tab.failed is failed:  # the request's own event may come after this error
                await tab.traffic.changed(0.1)
            if tab.failed is failed:
                raise navigation.failure(tab, target, error.message) from None
            # The page that was left may have been asking for the same private address. The error page has ended that.
            retries = may_retry and tab.gate.cause(target) == LED_INSIDE
            end = await navigation.dead_end(tab, target, error.message, not retries and target not in navigation.MOVES)
            if not retries:
                raise end from None
            await tab.gate.passes.unvetoed(target)
            return await go(tab, target, settings, may_retry=False)
    else:
        if tab.failed is failed and tab.commits != commits:  # a page from the browser's cache comes with no response
            tab.failed = None
    if target in ("back", "forward") and (tab.commits == commits or tab.page.url == "about:blank"):
        if tab.commits != commits:  # an engine that keeps the blank page, and whose history cannot be asked
            await tab.guard(navigation.start(tab, "forward"))
        tab.file = file
        raise KitfoxError(f"There is no page to go {target} to. Use navigate with a URL.")
    return await arrive(tab, waiter, await waiter.wait(), steered=True)
