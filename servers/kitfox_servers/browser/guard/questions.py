"""Words the question about an action: first the change in the page's terms, and then what is sent."""

import re
from dataclasses import asdict
from urllib.parse import urldefrag

from kitfox_core import acting_words, consent, sites
from kitfox_core.consent import Question
from kitfox_core.text import clean, shorten
from kitfox_servers.browser.guard import edits, risky_actions
from kitfox_servers.browser.guard.action import Action
from kitfox_servers.browser.guard.edits import Edit
from kitfox_servers.browser.guard.outgoing import MESSAGE, Outgoing
from kitfox_servers.browser.page.snapshot import Snapshot
from kitfox_servers.browser.tabs.tab import Tab


class Questions:
    """About one action. `unsent` are the edits that it would send, its own among them."""

    def __init__(self, tab: Tab, action: Action, unsent: list[Edit]) -> None:
        self._tab, self._action = tab, action
        control = action.control
        self._edits = [it for it in unsent if not (control and control.form) or it.control.form in (0, control.form)]
        place = tab.places.get(control.document) if control else None
        own = [place.frame.url if place else "", action.page.url if action.page else "", tab.page.url]
        self.site = next(filter(None, map(sites.origin_of, own)), "")

    def of(self, topic: str, deed: str = "", request: str = "") -> Question:
        action = self._action
        record = edits.record_of(action.page, action.control)
        changes = edits.changes_of(self._edits, record)
        if action.page and action.pressed and action.submits:
            changes += edits.kept_of(action.page.form_of(action.pressed), self._edits)
        is_final = topic == consent.UPLOAD or (
            consent.is_write(topic) and not edits.can_be_undone(self._edits, action.pressed)
        )
        question = Question(topic, self.site, deed or action.deed, record, list(map(clean, changes)), request, is_final)
        return Question(**self._tab.vault.masker.data(asdict(question)))

    def of_request(self, outgoing: Outgoing, is_late: bool = False) -> Question:
        address = self._tab.mask(outgoing.address(self.site))
        if self._action.is_move and outgoing.kind == "page":
            return Question(consent.RESEND, self.site, f"send {address} again, which may do the same thing twice")
        request = address.replace(MESSAGE, "a message to", 1)
        if outgoing.method == MESSAGE and outgoing.body and not self._action.edits:
            request += f": {shorten(clean(outgoing.body), 120)}"
        deed = self._action.deed or "act on the page"
        return self.of(address, f"{deed}, which the page sends only now" if is_late else deed, request)

    def of_control(self, request: str = "") -> Question:
        return self.of(f'press "{shorten(self._action.label or self._action.deed, 60)}"', request=request)

    def of_box(self, message: str) -> Question:
        """About accepting a confirm or prompt box."""
        return self.of(
            'accept "{}"'.format(shorten(re.sub(r"\d+", "#", message), 60)), f'accept "{shorten(message, 200)}"'
        )

    def form_address(self) -> str:
        action, pressed = self._action, self._action.pressed or self._action.control
        if not (pressed and pressed.form):
            return ""
        url = pressed.action or (action.form.action if action.form else self._tab.page.url)
        return self._tab.mask(Outgoing(pressed.method.upper(), url).address(self.site))

    def before_press(self, page: Snapshot) -> Question | None:
        """The question about a click or a key, if its words or its form call for one before it is made."""
        action, pressed = self._action, self._action.pressed
        if not pressed:
            return None
        sends = self.form_address() if action.submits else ""
        if risky_actions.is_risky_button(page, pressed) or (
            pressed.role == "textbox" and risky_actions.sends_message(page, pressed)
        ):
            return self.of_control(sends)
        is_saving = action.is_account and action.says_it_writes and pressed.method == "get"
        if sends and (is_saving or risky_actions.is_risky_form(page, pressed, action.is_search)):
            return self.of(sends, request=sends)
        is_loaded = pressed.href.startswith("http") and urldefrag(pressed.href).url != urldefrag(page.url).url
        if action.is_account and is_loaded and acting_words.link_acts(pressed.label, pressed.href):
            action.has_asked_link = True
            return self.of_request(Outgoing("GET", pressed.href, kind="page"))
        return None
