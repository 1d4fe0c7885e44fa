"""What the guard knows of the page in a tab, and which of its requests that makes an action's doing."""

import time
from dataclasses import dataclass, field

from kitfox_core import acting_words, sites
from kitfox_servers.browser.guard.action import Action
from kitfox_servers.browser.guard.edits import Edit
from kitfox_servers.browser.guard.outgoing import MESSAGE, Outgoing
from kitfox_servers.browser.guard.routine import Routine
from kitfox_servers.browser.guard.secret_yes import SecretYes
from kitfox_servers.browser.tabs.tab import Tab


async def is_account(tab: Tab) -> bool:
    """Whether the tab's page has a private address, or the user is signed in to it or to one of its frames."""
    url, logins = tab.page.url, tab.browser.logins
    if tab.gate.reach(url) == "private" or any(logins.has_signed_in(it.frame.url) for it in tab.places.values()):
        return True
    return url.startswith("http") and await logins.is_signed_in(url)


@dataclass
class PageState:
    tab: Tab
    is_touched: bool = False  # it has been acted on
    routine: Routine = field(default_factory=Routine)
    unsent: dict[tuple[str, ...], Edit] = field(default_factory=dict)
    secret: SecretYes | None = None

    def _is_loading(self, outgoing: Outgoing, action: Action) -> bool:
        """Whether it comes from a page or a frame that has loaded since the action."""
        left = action.page.url if action.page and action.page.url != self.tab.url else None
        is_new = not self.is_touched or outgoing.sender.document_age < time.monotonic() - action.started
        return is_new and outgoing.headers.get("referer", "") != left

    def _is_analytics(self, outgoing: Outgoing, action: Action) -> bool:
        """A POST to another public site, at which the user is nobody."""
        if outgoing.method != "POST" or outgoing.has_credentials or action.submits or action.says_it_writes:
            return False
        return self.tab.gate.reach(outgoing.url) == "public" and not sites.is_same_site(outgoing.url, self.tab.page.url)

    def _is_own(self, outgoing: Outgoing, action: Action, is_acting: bool) -> bool:
        """Whether it is a report, or something that the page sends by itself."""
        if outgoing.kind == "page":
            return False
        if self.routine.repeats(outgoing):
            return True
        if self._is_loading(outgoing, action):
            return outgoing.verb != "DELETE" and not acting_words.address_acts(outgoing.place[1])
        typed = (it.new for it in (*self.unsent.values(), *action.edits.values()) if it.control.role == "textbox")
        if outgoing.says_it_writes or any(map(outgoing.carries, typed)):
            return False
        if self.routine.polls(outgoing, is_acting):
            self.routine.learn(outgoing)
            return True
        return outgoing.only_reports(action.label) or self._is_analytics(outgoing, action)

    def needs_yes(self, outgoing: Outgoing, action: Action, is_acting: bool) -> bool:
        """For what does not only read. A GET comes here only if its address says that it acts."""
        if action.is_move and (outgoing.kind == "page" or not self.is_touched):
            return outgoing.kind == "page" and outgoing.method != "GET"
        if outgoing.verb == "GET":
            is_caused = outgoing.sender.timer != "clock" and (self.is_touched or outgoing.kind == "page")
            return action.is_account and is_caused
        is_risky = outgoing.verb == "DELETE" or (outgoing.method != MESSAGE and action.sends_form(outgoing))
        return (action.is_account or is_risky) and not self._is_own(outgoing, action, is_acting)
