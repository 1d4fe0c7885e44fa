"""The guards of all tabs, and the check of an address that is opened without a click."""

from collections.abc import Awaitable, Callable

from playwright.async_api import BrowserContext

from kitfox_core import acting_words, sites
from kitfox_core.consent import Question
from kitfox_core.settings.schema import ApprovalsSettings
from kitfox_core.text import shorten
from kitfox_servers.browser.guard.consents import is_read_only, refusal
from kitfox_servers.browser.guard.guard import Guard
from kitfox_servers.browser.guard.interception import Interception
from kitfox_servers.browser.guard.outgoing import Outgoing
from kitfox_servers.browser.tabs.tab import Tab
from kitfox_servers.toolkit import approved, client_wishes, require


class Guards:
    def __init__(self, settings: ApprovalsSettings) -> None:
        self._settings = settings
        self._guards: dict[str, Guard] = {}
        self._interceptions: dict[BrowserContext, Interception] = {}

    def of(self, tab: Tab) -> Guard:
        context = tab.page.context
        if context not in self._interceptions:
            self._interceptions[context] = Interception(context)
            context.on("close", lambda _: self._forget(context))
        if tab.id not in self._guards:
            self._guards[tab.id] = Guard(tab, self._settings, self._interceptions[context])
            tab.page.on("close", lambda _: self._forget(tab.id))
        return self._guards[tab.id]

    def _forget(self, gone: BrowserContext | str) -> None:
        if isinstance(gone, str):
            self._guards.pop(gone, None)
        else:
            self._interceptions.pop(gone, None)

    async def admit(self, url: str, is_private: Callable[[str], Awaitable[bool]]) -> None:
        """An address that says that it acts is asked about like its link, unless the user has written it."""
        read_only = is_read_only(self._settings)
        if client_wishes().get("is_users_address") or (approved() is None and not read_only):
            return
        if acting_words.address_acts(url) and await is_private(url):
            site = sites.origin_of(url)
            question = Question(Outgoing("GET", url).address(site), site, f"open {shorten(url, 200)}")
            if read_only:
                raise refusal(question, read_only)
            require(question)
