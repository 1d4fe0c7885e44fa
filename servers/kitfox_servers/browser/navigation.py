"""Loads pages, and moves through a tab's history."""

import re

from playwright.async_api import Error, TimeoutError

from kitfox_core.errors import KitfoxError
from kitfox_core.settings.schema import ActingSettings
from kitfox_core.text import shorten
from kitfox_servers.browser import files
from kitfox_servers.browser.settling import NAVIGATION_SECONDS, Effect, Settling
from kitfox_servers.browser.snapshot import Snapshot
from kitfox_servers.browser.tab import Tab

MOVES = ("back", "forward", "reload")
_CAUSES = {
    "PROXY|TUNNEL|SOCKS": "the proxy did not let it through. Check browser.proxy",
    "NAME_NOT_RESOLVED|UNKNOWN_HOST": "no such host. Check the address",
    "CONNECTION_REFUSED": "nothing answers there. Check the address, or start that server",
    "CERT|SSL|SEC_ERROR": "its certificate or TLS setup is not valid. Try http:// if the site has no https",
    "INTERNET_DISCONNECTED|OFFLINE": "this machine is offline. Check its connection",
    "REDIRECT": "it redirects without end. Try another address",
}


def failure(url: str, error: str) -> KitfoxError:
    code = re.search(r"(net::ERR|NS_ERROR|SEC_ERROR|SSL_ERROR)_\w+", error)
    known = (cause for pattern, cause in _CAUSES.items() if code and re.search(pattern, code[0]))
    cause = next(known, f"{code[0] if code else shorten(error, 100)}. Try again, or try another address")
    return KitfoxError(f"Could not open {shorten(url, 100)}: {cause}.")


async def arrive(tab: Tab, settling: Settling, effect: Effect) -> Snapshot:
    """Read the tab once an effect is over, noting whatever a view of it would not tell."""
    await files.receive(tab, settling.navigated)
    if request := tab.traffic.navigation:
        raise KitfoxError(
            f"{shorten(tab.mask(request.url), 100)} has not answered yet. Wait and use read_tab, or navigate elsewhere."
        )
    if tab.traffic.navigation_error and not tab.file:
        raise failure("the next page", tab.traffic.navigation_error)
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
    page, timeout = tab.page, NAVIGATION_SECONDS * 1000
    if target == "back":
        await page.go_back(wait_until="commit", timeout=timeout)
    elif target == "forward":
        await page.go_forward(wait_until="commit", timeout=timeout)
    elif target == "reload":
        await page.reload(wait_until="commit", timeout=timeout)
    else:
        await page.goto(target, wait_until="commit", timeout=timeout)


async def go(tab: Tab, target: str, settings: ActingSettings) -> Snapshot:
    """Load a checked URL, or make one of the MOVES."""
    file, tab.file = tab.file, None
    if file and target == "reload":
        target = file.url
    elif file and target == "back" and tab.page.url not in (file.url, "about:blank"):  # the page is still underneath
        return await tab.capture()
    settling, commits = Settling(tab, settings), tab.commits
    try:
        await tab.guard(_start(tab, target), NAVIGATION_SECONDS + 5)
    except TimeoutError:
        raise KitfoxError(
            f"{shorten(target, 100)} did not answer in {NAVIGATION_SECONDS:.0f} s. Try again later."
        ) from None
    except Error as error:
        # A file, an empty error page or a redirect by script also ends this way, after a response.
        if tab.page.is_closed():
            raise
        if not settling.navigated or tab.traffic.navigation_error:
            raise failure(target, error.message) from None
    if target in ("back", "forward") and (tab.commits == commits or tab.page.url == "about:blank"):
        if tab.commits != commits:
            await tab.guard(_start(tab, "forward"))
        tab.file = file
        raise KitfoxError(f"There is no page to go {target} to. Use navigate with a URL.")
    return await arrive(tab, settling, await settling.wait())
