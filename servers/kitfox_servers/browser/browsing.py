"""What each tool does, apart from how it is declared."""

import logging
from collections.abc import Awaitable, Callable

from kitfox_core import consent, sites
from kitfox_core.consent import Question
from kitfox_core.errors import KitfoxError
from kitfox_core.settings import Settings
from kitfox_core.text import shorten
from kitfox_servers.browser import locating, navigation, shortcuts, urls
from kitfox_servers.browser.actions import Actor, Refused
from kitfox_servers.browser.blocked import is_blocked
from kitfox_servers.browser.concealing import conceal
from kitfox_servers.browser.plain import NeedsBrowser
from kitfox_servers.browser.replies import Replies, title_line
from kitfox_servers.browser.settling import Settling
from kitfox_servers.browser.snapshot import Control, Snapshot
from kitfox_servers.browser.tab import DialogOpen, Tab, TabLost
from kitfox_servers.browser.tabs import Tabs
from kitfox_servers.browser.views import Mode
from kitfox_servers.reading.document import Document
from kitfox_servers.toolkit import Reply, approved, require

log = logging.getLogger(__name__)


def _readable(page: Snapshot, status: int) -> Document:
    """A bot check is refused: reading it would pass for "the page does not say"."""
    if is_blocked(page, status):
        raise KitfoxError(f"{page.url} is blocked by a bot check. Hand over to the user, or use another site.")
    return page.document


class Browsing:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._replies = settings, Replies(settings)
        self.tabs = Tabs(settings)

    async def _admit(self, text: str) -> str:
        self.tabs.gate.check(url := urls.normalize(shortcuts.expand(text, self._settings.shortcuts)))
        if approved() is not None and await self.tabs.gate.needs_approval(url):
            require(Question(consent.PRIVATE, sites.origin_of(url), f"open the private address {shorten(url, 200)}"))
        return url

    async def open_tab(self, url: str) -> Reply:
        tab = await self.tabs.new(url := await self._admit(url))
        try:
            return await self.navigate(tab.id, url)
        except BaseException:
            await self.tabs.close(tab)
            raise

    async def navigate(self, tab_id: str, url: str) -> Reply:
        move = url.strip().lower()
        target = move if move in navigation.MOVES else await self._admit(url)
        async with self.tabs.use(tab_id) as tab:
            if tab.dialog:
                return self._held(tab)
            try:
                page = await navigation.go(tab, target, self._settings.acting)
            except DialogOpen:
                return self._replies.dialog(tab, f"tab_id: {tab.id}")
            reply = self._replies.view(tab, page, f"tab_id: {tab.id}", start=page.anchor)
            reply.meta |= {"changed": True, "navigated": True}
            return reply

    def _held(self, tab: Tab) -> Reply:
        reply = self._replies.dialog(tab, "Nothing was done.")
        reply.error = True
        return reply

    async def _current(self, tab: Tab) -> Snapshot:
        """The page now. One that has not been looked at yet, such as a new tab's, may still be loading."""
        if tab.shown and not tab.traffic.navigation and not tab.download:
            page = await tab.capture()
            if page.id == tab.shown.id:
                return page
        settling = Settling(tab, self._settings.acting)
        return await navigation.arrive(tab, settling, await settling.wait())

    async def read(self, tab_id: str, mode: Mode, query: str, offset: int) -> Reply:
        async with self.tabs.use(tab_id) as tab:
            try:
                if tab.dialog:
                    raise DialogOpen
                # An offset belongs to the snapshot that gave it, so paging reads the page only once.
                paging = offset and tab.shown and tab.shown.url == tab.url
                page = tab.shown if paging and tab.shown else await self._current(tab)
            except DialogOpen:
                return self._replies.dialog(tab)
            return self._replies.view(tab, page, mode=mode, query=query, offset=offset)

    async def act(self, tab_id: str, action: Callable[[Actor], Awaitable[Reply]], answers: bool = False) -> Reply:
        actor = None
        try:
            async with self.tabs.use(tab_id) as tab:
                if tab.dialog and not answers:
                    return self._held(tab)
                if not tab.dialog and await tab.shows_error_page():
                    raise KitfoxError(f'Nothing was done: {tab.url} gave no page. Use navigate with a URL, or "back".')
                actor = Actor(tab, self._settings)
                try:
                    return await action(actor)
                except Refused as refusal:
                    return refusal.reply
                except DialogOpen:
                    return self._replies.dialog(tab, actor.done) if actor.done else self._held(tab)
        except KitfoxError as error:
            if not (actor and actor.done):
                raise
            if isinstance(error, TabLost) and "closed itself" in str(error):
                return Reply(f"{actor.done} Tab {tab.id} has closed itself.", {"closed": tab.id, "changed": True})
            raise KitfoxError(f"{actor.done} Then: {error}") from error

    async def document(self, tab_id: str) -> Document:
        async with self.tabs.use(tab_id) as tab:
            try:
                return _readable(await self._current(tab), tab.status)
            except DialogOpen:
                raise KitfoxError(self._held(tab).text) from None

    async def locate(self, tab_id: str, wanted: str, find: Callable[[Snapshot], list[Control]]) -> str:
        """The ref of the one control on the whole page that `find` picks."""
        async with self.tabs.use(tab_id) as tab:
            try:
                return locating.only(find(await self._current(tab)), wanted, tab.refs)
            except DialogOpen:
                raise KitfoxError(self._held(tab).text) from None

    async def _visit(self, url: str) -> tuple[Snapshot, int, list[str]]:
        """A URL's page, status and news, by plain HTTP or else in a tab that lasts only for that."""
        from kitfox_servers.browser.plain.fetch import fetch

        url = await self._admit(url)
        try:
            page, status = await fetch(self.tabs.gate, url, self.tabs.browsers.has_login)
            return conceal(page, self.tabs.vault.masker), status, []
        except NeedsBrowser as reason:
            log.debug("Reading with the browser, since %s.", reason)
        tab = await self.tabs.new(url)
        tab.keeps_files = False
        try:
            async with self.tabs.use(tab.id):
                return await navigation.go(tab, url, self._settings.acting), tab.status, tab.take_notes()
        except DialogOpen:
            raise KitfoxError("The page opens with a confirm or prompt box. Use open_tab to answer it.") from None
        finally:
            for other in [tab, *tab.opened]:
                await self.tabs.close(other)

    async def fetch(self, url: str, mode: Mode, offset: int) -> Reply:
        return self._replies.fetched(*await self._visit(url), mode, offset)

    async def fetch_document(self, url: str) -> Document:
        """An error page is refused too: nobody has seen it, as one has seen a tab's."""
        page, status, _ = await self._visit(url)
        document = _readable(page, status)
        if status >= 400:
            raise KitfoxError(f"{page.url} answered HTTP {status}. Check the address.")
        return document

    def list_tabs(self) -> Reply:
        listed = [
            {
                "tab_id": tab.id,
                "url": tab.url,
                "title": tab.shown.title if tab.shown and tab.shown.url == tab.url else "",
            }
            for tab in self.tabs.open.values()
            if not tab.page.is_closed()
        ]
        lines = [f"{tab['tab_id']}: {title_line(tab['title'], tab['url'])}" for tab in listed]
        return Reply("\n".join(lines) or "No tabs are open.", {"tabs": listed})

    async def close(self, tabs: list[Tab]) -> Reply:
        for tab in tabs:
            await self.tabs.close(tab)
        return Reply(f"Closed {', '.join(tab.id for tab in tabs)}." if tabs else "No tabs were open.")
