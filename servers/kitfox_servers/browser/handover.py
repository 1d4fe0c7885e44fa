"""Hands a tab to the user in a visible window, and takes it back."""

import asyncio
from contextlib import suppress

from playwright.async_api import Error

from kitfox_core.errors import KitfoxError
from kitfox_servers.browser.actions import navigating
from kitfox_servers.browser.browsing import Browsing
from kitfox_servers.browser.launch.cookie_files import settable
from kitfox_servers.browser.launch.engine import has_screen
from kitfox_servers.browser.launch.pool import WINDOW
from kitfox_servers.browser.tabs.tab import Tab
from kitfox_servers.toolkit import Reply


async def _copy_cookies(source: Tab, goal: Tab) -> None:
    with suppress(Error):
        await goal.page.context.add_cookies(settable(await source.page.context.cookies()))


async def _follow(window: Tab, tab: Tab) -> None:
    """The user may close the window at any moment, and its cookies go with it."""
    while not window.lost:
        await _copy_cookies(window, tab)
        await asyncio.sleep(0.5)


class Handover:
    """A hidden browser cannot be shown, so a second one opens with its cookies. The work goes on in that window,
    because a passed check is often tied to the browser that passed it."""

    def __init__(self, browsing: Browsing) -> None:
        self._browsing, self._tabs = browsing, browsing.tabs
        self._windows: dict[str, Tab] = {}

    async def give(self, tab_id: str) -> Reply:
        tab = self._tabs.get(tab_id)
        await self._browsing.guard_of(tab).disarm()
        if tab.browser.visible:
            await tab.page.bring_to_front()
            return Reply("The tab is in the browser's window.")
        if not has_screen():
            raise KitfoxError("There is no screen to show it on.")
        window = self._windows[tab.id] = await self._tabs.new(profile=WINDOW)
        await _copy_cookies(tab, window)
        window.spawn(_follow(window, tab))
        async with self._tabs.use(window.id):
            await navigating.go(window, tab.page.url, self._tabs.settings.acting)
        return Reply("The page is open in a window.")

    async def take_back(self, tab_id: str) -> Reply:
        tab = self._tabs.get(tab_id)
        tab.browser.logins.signed_in(tab.page.url)
        if window := self._windows.pop(tab.id, None):
            window.browser.logins.signed_in(window.page.url)
            await _copy_cookies(window, tab)
            await tab.browser.save()
            if window.lost or window.page.is_closed():
                return await self._browsing.navigate(tab.id, window.page.url)
            await self._tabs.close(tab, f"it was handed over, and goes on as {window.id}")
        tab = window or tab
        reply = await self._browsing.read(tab.id, "snippet", "", 0)
        reply.text, reply.meta["navigated"] = f"tab_id: {tab.id}\n{reply.text}", True
        return reply
