"""The open tabs: their ids, their turns, and what became of those that are gone."""

import asyncio
import itertools
import re
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from weakref import WeakKeyDictionary

from playwright.async_api import Dialog, Error, Page, Response

from kitfox_core.current_tab import NO_CURRENT_TAB
from kitfox_core.errors import KitfoxError
from kitfox_core.secret_store import Vault
from kitfox_core.settings import Settings
from kitfox_core.text import shorten
from kitfox_servers.browser.injected import script
from kitfox_servers.browser.launch import closing
from kitfox_servers.browser.launch.engine import Engine
from kitfox_servers.browser.launch.places import Host, Places
from kitfox_servers.browser.launch.pool import HIDDEN, profile_for
from kitfox_servers.browser.launch.scout_context import ScoutContext
from kitfox_servers.browser.tabs.tab import Tab, TabLost

MAX_TABS = 50
IDLE_SECONDS = 2 * 60 * 60
_REMEMBERED_LOSSES = 200


class Tabs:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.places, self.vault = Places(settings, self._started), Vault(lends=not settings.is_guest)
        self.browsers = self.places.hosts()[0].browsers  # for what names no browser
        self._hosts: WeakKeyDictionary[Engine, Host] = WeakKeyDictionary()
        self.gate = self.browsers.gate
        self.open: dict[str, Tab] = {}
        self.on_open: list[Callable[[Tab], object]] = []
        self._by_page: dict[Page, Tab] = {}
        self._gone: dict[str, str] = {}
        self.count, self._scouts = 0, itertools.count(1)
        self._last_document = ("", 200)  # its URL and status: a popup's come before the popup is known
        self._notices: dict[str, str] = {}  # by subject, for the next new tab's first reply

    def _started(self, host: Host, engine: Engine) -> None:
        self._hosts[engine] = host
        engine.on_lost = lambda: self._died(engine)
        engine.context.on("dialog", lambda dialog: self._route_dialog(dialog, engine))
        engine.context.on("response", self._answered)
        self._notices["profile"] = engine.notice

    def _answered(self, response: Response) -> None:
        if response.request.is_navigation_request():
            self._last_document = (response.url, response.status)

    def _route_dialog(self, dialog: Dialog, engine: Engine) -> None:
        """A box in one of the owner's own tabs is left for the owner."""
        if dialog.page and (dialog.page in self._by_page or not engine.borrowed):
            self.adopt(dialog.page, engine).on_dialog(dialog)

    def _died(self, engine: Engine) -> None:
        was_alive, engine.alive = engine.alive, False
        self._hosts[engine].rest()
        for tab in [tab for tab in self.open.values() if tab.browser is engine and was_alive]:
            self._drop(tab, "the browser quit")

    def adopt(self, page: Page, engine: Engine) -> Tab:
        if page not in self._by_page:
            self.count += 1
            tab = Tab(f"t{self.count}", page, engine, self._hosts[engine], self.vault, self.settings.files)
            self.open[tab.id] = self._by_page[page] = tab
            page.on("popup", lambda popup: self._popup(tab, popup))
            page.on("crash", lambda _: self._discard(tab, "its page crashed"))
            page.on("close", lambda _: self._closed(tab))
            page.on("response", lambda _: self._drop(tab, "") if tab.lost else None)  # too large, between two calls
            for listener in self.on_open:
                listener(tab)
        return self._by_page[page]

    def _closed(self, tab: Tab) -> None:
        # When the browser dies, its pages close first. Let its own event come before naming the cause.
        asyncio.get_running_loop().call_later(0.05, self._drop, tab, "it closed itself")

    def _popup(self, opener: Tab, page: Page) -> None:
        tab = self.adopt(page, opener.browser)
        if opener.lost:  # the browser tells of a new tab some time after the page has opened it
            return self._discard(tab, "the tab that opened it was closed")
        if len(self.open) > MAX_TABS:
            opener.note(f"The page tried to open a tab, but {MAX_TABS} are open. Close some with close_tab.")
            return self._discard(tab, "too many were open")
        opener.opened.append(tab)
        tab.openers = [opener.id, *opener.openers]
        if page.url.partition("#")[0] == self._last_document[0]:
            tab.first_status = self._last_document[1]
        tab.password_names = opener.password_names
        page.on("close", lambda _: None if tab.lost else opener.note(f"Tab {tab.id} has closed itself.{tab.left_file}"))
        return None

    def _drop(self, tab: Tab, reason: str) -> None:
        if self.open.pop(tab.id, None):
            del self._by_page[tab.page]
            tab.lose(reason)
            if tab.engine == "chromium" and tab.browser.alive and not tab.is_lent:
                tab.spawn(closing.insist(tab.page))
            if reason == "the browser quit" and not (tab.host.name or tab.browser.relay):
                self._notices["quit"] = f"The browser had quit, losing {tab.id} at {tab.url}, and was started again."
            self._gone[tab.id] = tab.lost
            if len(self._gone) > _REMEMBERED_LOSSES:
                del self._gone[next(iter(self._gone))]

    def _discard(self, tab: Tab, reason: str) -> None:
        self._drop(tab, reason)
        tab.spawn(tab.close())

    async def prelaunch(self, url: str) -> None:
        """Start the browser ahead of its first tab. With no URL in sight, show no window and take no profile."""
        host = self.places.hosts()[0]
        browser = host.settings.browser
        is_unnoticed = browser.headless and not (browser.profile or host.settings.profiles)
        if (url or is_unnoticed) and not (host.browsers.users or browser.endpoint):
            async with host.lock:
                await host.browsers.get(profile_for(host.settings, url))

    def _load(self, host: Host) -> tuple[bool, int]:
        return host.is_resting, host.opening + sum(tab.host is host for tab in self.open.values())

    async def _open_on(self, host: Host, profile: str) -> Tab:
        engine = await host.browsers.get(profile)
        try:
            page = await engine.new_page()
        except Exception:  # noqa: BLE001 - it died unannounced; a dead driver raises a plain Exception
            self._died(engine)
            engine = await host.browsers.get(profile)
            page = await engine.new_page()
        return self.adopt(page, engine)

    async def _open_on_least_busy(self, hosts: list[Host], url: str, profile: str) -> Tab:
        """A server that fails is passed over, and the last one's failure is the call's."""
        while True:
            host = min(hosts, key=self._load)
            host.opening += 1
            try:
                async with host.lock:
                    if host.is_resting and not all(it.is_resting for it in hosts):
                        continue  # it failed while this call waited
                    return await self._open_on(host, profile or profile_for(host.settings, url))
            except (KitfoxError, Error) as error:
                host.rest()
                if hosts := [it for it in hosts if it is not host]:
                    continue
                if host.name:
                    raise KitfoxError(
                        re.sub(r"\bbrowser\.(?=endpoint|engine|executable)", f"browsers.{host.name}.", str(error))
                    ) from error
                raise
            finally:
                host.opening -= 1

    async def new(self, url: str = "", profile: str = "", browser: str = "") -> Tab:
        """A blank tab in the browser of that name, and in the profile that the URL calls for."""
        if len(self.open) + sum(host.opening for host in self.places.all) >= MAX_TABS:
            raise KitfoxError(f"{MAX_TABS} tabs are open, which is the limit. Close some with close_tab.")
        tab = await self._open_on_least_busy(self.places.hosts(browser), url, profile)
        tab.notices, self._notices = self._notices, {}
        tab.notes += filter(None, tab.notices.values())
        return tab

    async def borrow(self) -> Tab:
        """The tab that is in front in the user's running browser."""
        host = self.places.hosts()[0]
        if not host.browsers.users:
            raise KitfoxError(NO_CURRENT_TAB)
        async with host.lock:
            engine = await host.browsers.get("")
        assert engine.relay
        try:
            page = await engine.relay.borrow_front_tab()
        except Error as error:
            reason = shorten(error.message.partition("\n")[0], 120)
            raise KitfoxError(f"The tab in front cannot be used ({reason}). Reload it, and try again.") from None
        (tab := self.adopt(page, engine)).is_lent = True
        await tab.in_each_frame(script.source(preloaded=False, in_users_browser=True))
        return tab

    async def new_scout(self, original: Tab) -> Tab:
        """A blank tab with another's logins and a copy of its storage, from which no write leaves. It is not listed."""
        engine = original.browser
        if engine.relay:  # where a copy would be a new window
            async with original.host.lock:
                engine = await original.host.browsers.get(HIDDEN)
        scout = ScoutContext(original.browser, original.page, engine)
        page = await original.guard(scout.open())
        tab = Tab(f"s{next(self._scouts)}", page, engine, original.host, self.vault, self.settings.files)
        self.open[tab.id] = self._by_page[page] = tab
        tab.scout, tab.keeps_files = scout, False
        scout.context.on("dialog", lambda dialog: tab.spawn(dialog.dismiss()))
        scout.context.on("page", lambda popup: tab.spawn(popup.close()))
        return tab

    def get(self, tab_id: str) -> Tab:
        name = re.sub(r"^\[?t?(\d+)\]?$", r"t\1", tab_id.strip().lower())
        if name in self._gone:
            raise TabLost(self._gone[name])
        if name not in self.open:
            hint = f"The open tabs are {', '.join(self.open)}." if self.open else "Open one with open_tab."
            raise TabLost(f"There is no tab {shorten(tab_id, 20)}. {hint}")
        return self.open[name]

    @asynccontextmanager
    async def use(self, tab_id: str) -> AsyncIterator[Tab]:
        """Hold a tab for one call, so that calls which arrive together take turns."""
        tab = self.get(tab_id)
        async with tab.lock:
            try:
                if tab.lost:
                    raise TabLost(tab.lost)
                yield tab
            except Exception as error:
                if tab.page.is_closed() and not tab.lost:
                    await asyncio.sleep(0.06)  # for the event that tells why
                if tab.lost:
                    self._drop(tab, "")
                    raise TabLost(tab.lost) from error
                if not isinstance(error, Error):
                    raise
                reason = shorten(error.message.partition("\n")[0], 160)
                raise KitfoxError(f"The browser failed ({reason}). Check the page with read_tab first.") from error
            finally:
                tab.used = time.monotonic()
                await tab.browser.save()

    async def close(self, tab: Tab, reason: str = "it was closed") -> None:
        await tab.before_close()
        self._drop(tab, reason)
        self._notices |= {subject: text for subject, text in tab.notices.items() if text in tab.notes}  # never told
        await tab.close()

    async def sweep(self) -> None:
        """Close idle tabs, for as long as the server runs."""
        while True:
            await asyncio.sleep(IDLE_SECONDS / 100)
            for tab in list(self.open.values()):
                if time.monotonic() - tab.used > IDLE_SECONDS and not tab.lock.locked():
                    await self.close(tab, "it was idle for two hours")

    async def stop(self) -> None:
        await asyncio.gather(*(tab.before_close() for tab in self.open.values()), return_exceptions=True)
        await asyncio.gather(*(tab.close() for tab in self.open.values() if tab.browser.borrowed or tab.browser.relay))
        await self.places.stop()
