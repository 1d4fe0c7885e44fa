"""What each tool does, apart from how it is declared."""

import asyncio
import logging
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any
from urllib.parse import quote, urldefrag

from kitfox_core import consent, sites
from kitfox_core.consent import Question
from kitfox_core.errors import KitfoxError
from kitfox_core.secret_store import key_of
from kitfox_core.settings import Settings
from kitfox_core.text import shorten
from kitfox_servers.browser.actions import navigating
from kitfox_servers.browser.actions.actor import Actor, Refused
from kitfox_servers.browser.actions.waiting import EffectWaiter
from kitfox_servers.browser.guard.guard import Guard
from kitfox_servers.browser.guard.guards import Guards
from kitfox_servers.browser.page.bot_checks import is_blocked
from kitfox_servers.browser.page.redact import redact
from kitfox_servers.browser.page.snapshot import Control, Snapshot
from kitfox_servers.browser.page.views import Mode
from kitfox_servers.browser.static_page import NeedsBrowser
from kitfox_servers.browser.tabs import locating, outline, whole_page
from kitfox_servers.browser.tabs.capturing import capture
from kitfox_servers.browser.tabs.navigation import MOVES
from kitfox_servers.browser.tabs.refusals import Refusals
from kitfox_servers.browser.tabs.registry import Tabs
from kitfox_servers.browser.tabs.replies import Replies, title_line
from kitfox_servers.browser.tabs.tab import DialogOpen, Tab, TabLost
from kitfox_servers.network import shortcuts, urls
from kitfox_servers.network.gate import Gate
from kitfox_servers.reading.document import Document
from kitfox_servers.toolkit import Reply, ToolError, approved, require

log = logging.getLogger(__name__)

WAIT_SECONDS = 30.0
_LATE_WRITE_SECONDS = 10.0  # from an action
_LOGIN = re.compile(r"\s*(https?://)([^/:@\s]+):(\{\{secret:([^{}]+)\}\})@(.*)", re.I)


def _check_readable(page: Snapshot, status: int) -> None:
    """A bot check is refused: reading it would pass for "the page does not say"."""
    if is_blocked(page, status):
        raise KitfoxError(f"{page.url} is blocked by a bot check. Hand over to the user, or use another site.")


class Browsing:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._replies = settings, Replies(settings)
        self.tabs, self._refusals = Tabs(settings), Refusals()
        self._guards = Guards(settings.approvals)
        self.tabs.on_open += [self._refusals.watch, self._guards.of]

    def guard_of(self, tab: Tab) -> Guard:
        return self._guards.of(tab)

    async def _run(self, tab_id: str, work: Callable[[], Coroutine[Any, Any, Reply]]) -> Reply:
        """A call that may have to wait for a yes. One that goes on to something else has not agreed to what waits."""
        tab = self.tabs.get(tab_id)
        consents = self.guard_of(tab).consents
        consents.heed_client()
        reply = await tab.hold.run(work())
        if agreed := consents.take_agreed():
            reply.meta["agreed"] = agreed
        return reply

    @asynccontextmanager
    async def _use(self, tab_id: str) -> AsyncIterator[Tab]:
        async with self.tabs.use(tab_id) as tab:
            tab.hold.begin()
            yield tab

    async def _admit(self, text: str, gate: Gate) -> str:
        gate.check(url := urls.normalize(shortcuts.expand(text, self._settings.shortcuts)))
        if approved() is not None and await gate.needs_approval(url):
            require(Question(consent.PRIVATE, sites.origin_of(url), f"open the private address {shorten(url, 200)}"))
        await self._guards.admit(url, self.tabs.places.is_private)
        return url

    async def open_tab(self, url: str, browser: str = "") -> Reply:
        gate = self.tabs.places.hosts(browser)[0].browsers.gate
        tab = await self.tabs.new(await self._admit(_LOGIN.sub(r"\1\5", url), gate), browser=browser)
        try:
            return await self.navigate(tab.id, url)
        except BaseException:
            await self.tabs.close(tab)
            raise

    async def current_tab(self) -> Reply:
        tab = await self.tabs.borrow()
        reply = await self.read(tab.id, "snippet", "", 0)
        reply.text, reply.meta["navigated"] = f"tab_id: {tab.id}\n{reply.text}", True
        return reply

    async def navigate(self, tab_id: str, url: str) -> Reply:
        return await self._run(tab_id, lambda: self._navigate(tab_id, url))

    async def _navigate(self, tab_id: str, url: str) -> Reply:
        move = url.strip().lower()
        target = move if move in MOVES else await self._admit(_LOGIN.sub(r"\1\5", url), self.tabs.get(tab_id).gate)
        async with self._use(tab_id) as tab:
            if tab.dialog:
                return self._held(tab)
            self._refusals.forget(tab)
            try:
                if login := _LOGIN.fullmatch(url):
                    await self._log_in(tab, target, login)
                if tab.scout:
                    tab.scout.begin(tab.page.url if target == "reload" else target)
                guard, stays = (
                    self.guard_of(tab),
                    "#" in target and urldefrag(target).url == urldefrag(tab.page.url).url,
                )
                async with guard.watching(is_move=not stays):
                    guard.action.deed = f"go to {shorten(tab.mask(target), 100)}"
                    if target == "reload":
                        await guard.ask_to_reload()
                    page = await navigating.go(tab, target, self._settings.acting)
            except DialogOpen:
                return self._replies.dialog(tab, f"tab_id: {tab.id}")
            reply = self._replies.view(tab, page, f"tab_id: {tab.id}", start=page.anchor)
            reply.meta |= {"changed": True, "navigated": True}
            return reply

    async def _log_in(self, tab: Tab, url: str, login: re.Match[str]) -> None:
        """Answer HTTP authentication once. The browser remembers it, so the page's own address stays clean."""
        origin = sites.origin_of(url)
        password = tab.vault.fill(login[3], origin)
        require(Question(f"secret {key_of(login[4])}", origin, f"log in as {login[2]} with {login[3]}"))
        tab.browser.logins.signed_in(origin)
        address = url.replace("://", f"://{quote(login[2], safe='%')}:{quote(password, safe='')}@", 1)
        await navigating.go(tab, address, self._settings.acting)

    def _held(self, tab: Tab) -> Reply:
        reply = self._replies.dialog(tab, "Nothing was done.")
        reply.error = True
        return reply

    async def _current(self, tab: Tab) -> Snapshot:
        """The page now. One that has not been looked at yet, such as a new tab's, may still be loading."""
        if tab.shown and not tab.traffic.navigation and not tab.download:
            page = await capture(tab)
            if page.id == tab.shown.id:
                return page
        waiter = EffectWaiter(tab, self._settings.acting)
        return await navigating.arrive(tab, waiter, await waiter.wait())

    async def read(self, tab_id: str, mode: Mode, query: str, offset: int) -> Reply:
        return await self._run(tab_id, lambda: self._read(tab_id, mode, query, offset))

    async def _read(self, tab_id: str, mode: Mode, query: str, offset: int) -> Reply:
        async with self._use(tab_id) as tab:
            try:
                if tab.dialog:
                    raise DialogOpen
                # An offset belongs to the snapshot that gave it, so paging reads the page only once.
                paging = offset and tab.shown and tab.shown.url == tab.url
                page = tab.shown if paging and tab.shown else await self._current(tab)
            except DialogOpen:
                return self._replies.dialog(tab)
            return self._replies.view(tab, page, mode=mode, query=query, offset=offset)

    async def wait_for(self, tab_id: str, text: str, gone: bool) -> Reply:
        return await self._run(tab_id, lambda: self._wait_for(tab_id, text, gone))

    async def _wait_for(self, tab_id: str, text: str, gone: bool) -> Reply:
        if not (wanted := " ".join(text.casefold().split())):
            raise KitfoxError("wait_for needs the text to look for.")
        async with self._use(tab_id) as tab:
            deadline, name = time.monotonic() + WAIT_SECONDS, f'"{shorten(text, 60)}"'
            try:
                while True:
                    if tab.dialog:
                        raise DialogOpen
                    page = await self._current(tab)
                    shown = " ".join(" ".join([page.title, *(line.plain for line in page.lines)]).casefold().split())
                    if (wanted in shown) != gone:
                        return self._replies.effect(tab, page, f"{name} is {'gone' if gone else 'there'}.", "")
                    if stopped := self.guard_of(tab).take_stopped():
                        raise stopped
                    if time.monotonic() > deadline:
                        lead = f"{name} {'is still there' if gone else 'has not come'} after {WAIT_SECONDS:g} s."
                        return replace(self._replies.effect(tab, page, f"{lead} Wait again, or read_tab."), error=True)
                    await asyncio.sleep(0.2)
            except DialogOpen:
                return self._replies.dialog(tab)

    async def act(self, tab_id: str, action: Callable[[Actor], Awaitable[Reply]], answers: bool = False) -> Reply:
        return await self._run(tab_id, lambda: self._act(tab_id, action, answers))

    async def wait_for_writes(self, tab_id: str) -> Reply:
        """Let the page send, or ask about, what the last action's timers still hold, as behind an "Undo" toast."""

        async def wait() -> Reply:
            async with self._use(tab_id) as tab:
                guard = self.guard_of(tab)
                with suppress(DialogOpen):
                    if await guard.wait_for_timers(_LATE_WRITE_SECONDS):
                        await EffectWaiter(tab, self._settings.acting, is_late=True).wait()
                    if stopped := guard.take_stopped():
                        raise stopped
                    if tab.traffic.has_writes:
                        return self._replies.effect(tab, await capture(tab), "")
                return Reply("")

        return await self._run(tab_id, wait)

    async def _act(self, tab_id: str, action: Callable[[Actor], Awaitable[Reply]], answers: bool) -> Reply:
        actor = None
        try:
            async with self._use(tab_id) as tab:
                if tab.dialog and not answers:
                    return self._held(tab)
                if not tab.dialog and await tab.shows_error_page():
                    raise KitfoxError(f'Nothing was done: {tab.url} gave no page. Use navigate with a URL, or "back".')
                self._refusals.forget(tab)
                if tab.scout:
                    tab.scout.begin()
                actor = Actor(tab, self.guard_of(tab), self._settings)
                try:
                    async with actor.guard.watching():
                        return await action(actor)
                except Refused as refusal:
                    return refusal.reply
                except DialogOpen:
                    return self._replies.dialog(tab, actor.done) if actor.done else self._held(tab)
        except KitfoxError as error:
            meta = error.meta if isinstance(error, ToolError) and not isinstance(error, TabLost) else {}
            if not (actor and actor.done) or "declined" in meta:
                raise
            if isinstance(error, TabLost) and "closed itself" in str(error):
                return Reply(f"{actor.done} Tab {tab.id} has closed itself.", {"closed": tab.id, "changed": True})
            raise ToolError(f"{actor.done} Then: {error}", **meta) from error

    async def whole(self, tab_id: str, with_tree: bool = False) -> whole_page.WholePage:
        return await self.tabs.get(tab_id).hold.run(self._whole(tab_id, with_tree))

    async def _whole(self, tab_id: str, with_tree: bool) -> whole_page.WholePage:
        async with self._use(tab_id) as tab:
            try:
                _check_readable(page := await self._current(tab), tab.status)
                return await whole_page.read(tab, page, with_tree)
            except DialogOpen:
                raise KitfoxError(self._held(tab).text) from None

    async def outline(self, tab_id: str) -> Reply:
        return await self._run(tab_id, lambda: self._outline(tab_id))

    async def _outline(self, tab_id: str) -> Reply:
        async with self._use(tab_id) as tab:
            try:
                if tab.dialog:
                    raise DialogOpen
                tab.shown = page = await self._current(tab)
                facts = {"refusal": self._refusals.last.get(tab.id), "withheld": bool(tab.scout and tab.scout.withheld)}
                return Reply("", await outline.outline(tab, page) | facts | {"is_loading": tab.traffic.busy(True)})
            except DialogOpen:
                return self._held(tab)

    async def fetch_outline(self, url: str) -> Reply:
        """A URL's whole text, with no tab."""
        page, status, _ = await self._visit(url)
        _check_readable(page, status)
        if status >= 400:
            raise KitfoxError(f"{page.url} answered HTTP {status}.")
        return Reply("", {"url": page.url, "title": page.title, "outline": {"lines": outline.lines_of(page)}})

    async def locate(self, tab_id: str, wanted: str, find: Callable[[Snapshot], list[Control]]) -> str:
        """The ref of the one control on the whole page that `find` picks."""
        return await self.tabs.get(tab_id).hold.run(self._locate(tab_id, wanted, find))

    async def _locate(self, tab_id: str, wanted: str, find: Callable[[Snapshot], list[Control]]) -> str:
        async with self._use(tab_id) as tab:
            try:
                return locating.only(find(await self._current(tab)), wanted, tab.refs)
            except DialogOpen:
                raise KitfoxError(self._held(tab).text) from None

    async def _visit(self, url: str, is_whole: bool = False) -> tuple[Snapshot, int, list[str]]:
        """A URL's page, status and news, by plain HTTP or else in a tab that lasts only for that."""
        from kitfox_servers.browser.static_page.fetch import fetch

        url = await self._admit(url, self.tabs.gate)
        try:
            page, status = await fetch(self.tabs.gate, url, self.tabs.browsers.has_login)
            return redact(page, self.tabs.vault.masker), status, []
        except NeedsBrowser as reason:
            log.debug("Reading with the browser, since %s.", reason)
        tab = await self.tabs.new(url)
        tab.keeps_files = False
        try:
            async with self.tabs.use(tab.id):
                page = await navigating.go(tab, url, self._settings.acting)
                if is_whole:
                    page.document = (await whole_page.read(tab, page)).document
                return page, tab.status, tab.take_notes()
        except DialogOpen:
            raise KitfoxError("The page opens with a confirm or prompt box. Use open_tab to answer it.") from None
        finally:
            for other in [tab, *tab.opened]:
                await self.tabs.close(other)

    async def fetch(self, url: str, mode: Mode, offset: int) -> Reply:
        return self._replies.fetched(*await self._visit(url), mode, offset)

    async def fetch_document(self, url: str) -> Document:
        """An error page is refused too: nobody has seen it, as one has seen a tab's."""
        page, status, _ = await self._visit(url, is_whole=True)
        _check_readable(page, status)
        if status >= 400:
            raise KitfoxError(f"{page.url} answered HTTP {status}. Check the address.")
        return page.document

    def list_tabs(self) -> Reply:
        listed: list[dict[str, Any]] = [
            {
                "tab_id": tab.id,
                "url": tab.url,
                "title": tab.shown.title if tab.shown and tab.shown.url == tab.url else "",
                **tab.host.facts,
                **({"openers": tab.openers} if tab.openers else {}),
            }
            for tab in self.tabs.open.values()
            if not (tab.page.is_closed() or tab.scout)
        ]
        places = {tab.id: f" from {tab.host.label}" for tab in self.tabs.open.values() if tab.host.name}
        lines = [f"{it['tab_id']}{places.get(it['tab_id'], '')}: {title_line(it['title'], it['url'])}" for it in listed]
        return Reply("\n".join(lines) or "No tabs are open.", {"tabs": listed})

    async def close(self, tabs: list[Tab]) -> Reply:
        for tab in tabs:
            await self.tabs.close(tab)
        closed, lent = (", ".join(tab.id for tab in tabs if tab.is_lent == is_lent) for is_lent in (False, True))
        told = [closed and f"Closed {closed}.", lent and f"Left {lent} open for the user."]
        return Reply(" ".join(filter(None, told)) or "No tabs were open.")
