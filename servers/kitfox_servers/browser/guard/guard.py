"""Decides, for one tab, what may leave the browser, and asks the user about the rest."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from playwright.async_api import Error, Request, Response

from kitfox_core.consent import Question
from kitfox_core.settings.schema import ApprovalsSettings
from kitfox_servers.browser.guard.action import Action, Form
from kitfox_servers.browser.guard.consents import Consents, refusal
from kitfox_servers.browser.guard.edits import edit_of
from kitfox_servers.browser.guard.interception import Interception, outgoing_of
from kitfox_servers.browser.guard.messages import Messages, sender_of
from kitfox_servers.browser.guard.outgoing import Outgoing
from kitfox_servers.browser.guard.page_state import PageState, is_account
from kitfox_servers.browser.guard.questions import Questions
from kitfox_servers.browser.guard.secret_yes import SecretYes
from kitfox_servers.browser.injected import script
from kitfox_servers.browser.page.snapshot import Control, Snapshot
from kitfox_servers.browser.tabs.hold import NotSent
from kitfox_servers.browser.tabs.tab import DialogOpen, Tab, TabLost
from kitfox_servers.toolkit import ToolError

WINDOW_SECONDS = 30.0  # after an action in a visible window. Later writes may be those of the user's own hand.
_LOOK_SECONDS, _LEAVING_SECONDS, _ACTIONS_KEPT = 3, 1, 8


class Guard:
    """On an account it stays on after an action, for as long as the page does, since a timer may write later."""

    def __init__(self, tab: Tab, settings: ApprovalsSettings, interception: Interception) -> None:
        self._tab, self._interception = tab, interception
        self.consents = Consents(tab.hold, settings, self._has_yes)
        self._page = PageState(tab)
        self._messages = Messages(tab, self._lets_go, lambda outgoing: self._page.routine.learn(outgoing))
        self._actions: deque[Action] = deque([Action(None, is_move=True)], _ACTIONS_KEPT)
        self._is_acting = self._is_armed = self._is_closing = False
        self._searched: set[str] = set()  # the addresses to which a search was posted
        self._stopped: Question | None = None  # a write that came after its action
        self._lapse: asyncio.TimerHandle | None = None
        tab.before_close = self._leave_page
        tab.page.on("request", self._requested)
        tab.page.on("response", self._answered)
        tab.page.on("close", lambda _: tab.spawn(interception.remove(tab.page)))

    @property
    def action(self) -> Action:
        return self._actions[-1]

    @property
    def is_on(self) -> bool:
        return self.consents.are_needed and not self._tab.scout

    def take_stopped(self) -> ToolError | None:
        stopped, self._stopped = self._stopped, None
        return refusal(stopped, self.consents.read_only) if stopped else None

    def _requested(self, request: Request) -> None:
        """Stock Firefox tells no bodies, so there the page script reports what the page has sent by itself."""
        is_idle = not (self._page.is_touched or self._tab.engine == "firefox" or request.is_navigation_request())
        if is_idle and request.method != "GET":
            self._page.routine.learn(outgoing_of(request))

    def _answered(self, response: Response) -> None:
        traffic, headers = self._tab.traffic, response.headers
        is_page = response is traffic.response and not traffic.navigation and response.status not in (204, 205)
        if is_page and "html" in headers.get("content-type", "html") and "content-disposition" not in headers:
            self._page = PageState(self._tab)
            self._messages.forget()
            if self._is_armed and not self._is_acting:
                self._disarm_after(_LEAVING_SECONDS)  # the old page has yet to send its last

    def questions(self, action: Action | None = None) -> Questions:
        action = action or self.action
        shown = {(it.role, it.label) for it in action.page.controls} if action.page and self._page.unsent else set()
        earlier = {key: it for key, it in self._page.unsent.items() if (it.control.role, it.control.label) in shown}
        return Questions(self._tab, action, list((earlier | action.edits).values()))

    def edits(self, control: Control, new: str | None = None) -> None:
        """The action is about to change a field."""
        action, edit = self.action, edit_of(self.action.page, control, new)
        first = action.edits.get(edit.key) or self._page.unsent.get(edit.key)
        if control.type != "search":
            action.edits[edit.key] = replace(edit, old=first.old) if first else edit
        is_news = not first or first.new != edit.new
        if self._page.secret and self._page.secret.form == (control.document, control.form) and is_news:
            self._page.secret.is_fresh = False

    async def _has_yes(self, action: Action) -> bool:
        earlier = self._actions[-2] if action is self.action and len(self._actions) > 1 else None
        if not action.has_yes and earlier and earlier.has_yes and not earlier.has_written:
            action.has_yes = action.confirms(earlier)
            earlier.has_written = action.has_yes  # one yes is for one confirmation
        if not action.has_yes and (secret := self._page.secret):
            action.has_yes = await secret.covers(action, self._tab, self.consents.read_only)
        return action.has_yes

    async def _decide(self, action: Action, question: Question, is_held: bool, is_request: bool = False) -> bool:
        return await self.consents.decide(action, question, is_held, is_request) or self._stop(action, question)

    async def _announce(self, action: Action, question: Question) -> bool:
        return action.signs_in or await self.consents.announce(action, question) or self._stop(action, question)

    def _stop(self, action: Action, question: Question) -> bool:
        if action is self.action and self._is_acting:
            self._tab.hold.refused = action.refused
        else:
            self._stopped = question
            self._tab.note(f"A later request was stopped: {question.summary}.")
        return False

    async def ask(self, question: Question | None, has_begun: bool, is_last: bool = False) -> None:
        """Go on only with a yes. `is_last`: what the action sends will not be held on its way."""
        if not (question and self.is_on):
            return
        if not await self._decide(self.action, question, has_begun):
            raise NotSent
        if is_last and not await self._announce(self.action, question):
            raise NotSent

    async def ask_for_secret(self, topic: str, deed: str, is_code: bool, has_begun: bool) -> None:
        questions, control = self.questions(), self.action.control
        assert control
        await self.ask(
            question := questions.of(topic, f"{deed}, and send its form", questions.form_address()), has_begun
        )
        is_fresh = self.consents.standing.everything or not self.consents.standing.allows(question)
        self._page.secret = SecretYes((control.document, control.form), is_fresh, is_code)

    async def ask_to_press(self, page: Snapshot, pressed: Control | None, has_begun: bool) -> None:
        action = self.action
        action.page, action.pressed = page, pressed
        question = self.questions().before_press(page)
        await self.ask(question, has_begun, is_last=bool(question and question.request.startswith("GET ")))
        if not (pressed and pressed.href and not pressed.method):
            await self.ask_if_unholdable(has_begun)

    async def ask_if_unholdable(self, has_begun: bool) -> None:
        """Where a write could not be stopped on its way, the action itself is asked about."""
        if (channel := self._messages.unholdable) and self._is_armed and not self.action.is_search:
            request = f"whatever the page puts on {channel}, which this browser cannot hold back"
            await self.ask(self.questions().of_control(request), has_begun, is_last=True)

    async def ask_to_reload(self) -> None:
        if (request := self._tab.resent) and self._tab.engine == "firefox":  # it asks in a box that is out of reach
            raise ToolError("This page is the answer to a form, which Firefox does not send again. Navigate to a URL.")
        if request and request.url not in self._searched:
            await self.ask(self.questions().of_request(outgoing_of(request)), has_begun=False)

    def _cause(self, outgoing: Outgoing) -> Action:
        """The action that set the timer, where that is known, and else the last one."""
        if not outgoing.sender.action:
            return self.action
        earlier = (it for it in self._actions if it.id == outgoing.sender.action)
        return next(earlier, None) or Action(self._tab.shown, is_account=self.action.is_account)

    async def _lets_go(self, outgoing: Outgoing, request: Request | None = None) -> bool:
        action = self._cause(outgoing)
        is_resent_search = action.is_move and outgoing.url in self._searched
        if outgoing.verb != "GET" and (is_resent_search or action.only_reads(outgoing)):
            self._searched |= {outgoing.url} if outgoing.kind == "page" else set()
            if request:
                self._tab.traffic.excuse(request)
            return True
        if not self._page.needs_yes(outgoing, action, self._is_acting):
            on_account = replace(action, is_account=True)  # a visitor's write needs no yes, and is a write still
            is_write = self.consents.announces and self._page.needs_yes(outgoing, on_account, self._is_acting)
            return not is_write or await self._announce(action, self.questions(action).of_request(outgoing))
        is_late = action is not self.action or not self._is_acting
        if is_late and action.has_written and outgoing.sender.timer != "action":
            action.has_yes = False  # it may as well come of an earlier action
        question = self.questions(action).of_request(outgoing, is_late)
        if not await self._decide(action, question, is_held=True, is_request=True):
            return False
        if not await self._announce(action, question):
            return False
        self._page.routine.agreed(outgoing)
        if outgoing.verb == "GET":
            self._tab.browser.logins.visited(outgoing.url, has_acted=True)
        else:
            action.has_written, self._page.unsent = True, {}
        if not request:
            self._tab.traffic.sent_message(question.topic.split()[1])
        return True

    async def _judge(self, request: Request) -> bool:
        outgoing = outgoing_of(request)
        if request.method in ("HEAD", "OPTIONS") or (outgoing.verb == "GET" and not outgoing.says_it_writes):
            return True
        if outgoing.verb == "GET" and request.resource_type in ("script", "stylesheet", "font", "media"):
            return True
        if self._is_closing:
            return False
        if outgoing.kind != "page":
            with suppress(Error, TimeoutError):
                size = len(request.post_data_buffer or b"") or int(request.headers.get("content-length", 0))
                look = script.call(request.frame, "senderOf", method=request.method, url=request.url, size=size)
                facts = await asyncio.wait_for(look, _LOOK_SECONDS)
                body = facts.get("body") if outgoing.body is None else outgoing.body
                kind = "beacon" if facts.get("beacon") else outgoing.kind
                outgoing = replace(outgoing, body=body, kind=kind, sender=sender_of(facts))
        if not (is_free := await self._lets_go(outgoing, request)):
            self._tab.traffic.withhold(request)
        return is_free

    async def _read_forms(self, action: Action) -> None:
        tab = self._tab
        documents = {it.document for it in tab.shown.controls if it.form} if tab.shown else set()
        for document in documents & tab.places.keys():
            with suppress(Error):
                found = (await tab.call(tab.places[document].frame, "forms"))["forms"]
                action.forms |= {(document, form["id"]): Form(**form) for form in found}

    async def _start(self, is_move: bool) -> None:
        tab = self._tab
        if self._lapse:
            self._lapse.cancel()
        self._stopped = None
        if tab.dialog:  # the page answers nothing now, and the action that opened the box goes on
            self.action.refused = None
            return
        action = Action(tab.shown, is_move, deed="leave the page" if is_move else "")
        if not is_move:
            action.is_account, _ = await asyncio.gather(tab.guard(is_account(tab)), self._read_forms(action))
            action.is_account |= self.consents.is_strict
        elif self._is_armed:
            self._actions.append(replace(action, is_account=True))
            return
        if not is_move or tab.has_posted:
            await tab.guard(self._interception.add(tab.page, self._judge))
        if action.is_account:
            await tab.guard(self._messages.hold(action.id, on_leaving=not self.consents.cover_all))
        self._actions.append(action)
        self._is_armed, self._page.is_touched = action.is_account, self._page.is_touched or not is_move

    async def disarm(self) -> None:
        """Let the page send what it will."""
        self._is_armed = False
        await self._messages.release()
        if not (self._is_armed or self._is_acting):
            await self._interception.remove(self._tab.page)

    def _disarm_after(self, seconds: float) -> None:
        if self._lapse:
            self._lapse.cancel()
        self._lapse = asyncio.get_running_loop().call_later(seconds, lambda: self._tab.spawn(self.disarm()))

    async def _end(self, is_done: bool) -> None:
        tab, action = self._tab, self.action
        if tab.dialog:
            return
        self._is_acting = False
        if is_done and self._page.is_touched and not action.has_written:
            self._page.unsent |= action.edits
        if action.has_asked_link and action.pressed:
            tab.browser.logins.visited(action.pressed.href, has_acted=True)
        if action.has_written and action.has_yes:
            self._page.secret = None
        with suppress(Error, TabLost, DialogOpen):
            if action.refused and self._page.is_touched:
                await self._take_back()
            if not (self._is_armed and self._page.is_touched):
                await tab.guard(self.disarm())
            elif tab.browser.visible:
                self._disarm_after(WINDOW_SECONDS)

    async def _take_back(self) -> None:
        """A page that has stored the refused change would send it when it is next loaded."""
        tab, control = self._tab, self.action.control
        place = tab.places.get(control.document) if control else None
        is_restored = (await tab.call(place.frame if place else tab.page.main_frame, "restoreStorage")).get("restored")
        if is_restored and not tab.resent:
            await tab.guard(tab.page.reload(wait_until="commit"))

    async def wait_for_timers(self, seconds: float) -> bool:
        """Wait while a timer that an action has set may yet write. Returns whether one did."""
        action, tab = self.action, self._tab
        if not (self._is_armed and self._page.is_touched) or action.has_written or action.refused or tab.dialog:
            return False
        with suppress(Error):
            if (await tab.call(tab.page.main_frame, "timersOver", limit=seconds * 1000)).get("waited"):
                await asyncio.sleep(0.1)  # for the request to reach the route
        await tab.hold.answered()
        return tab.traffic.has_writes

    async def _leave_page(self) -> None:
        """Refuse all that waits, and end the page's scripts: what a closing page sends cannot be held back."""
        tab = self._tab
        if self.consents.cover_all and not tab.hold.question:
            return
        self._is_closing = True
        for action in self._actions:
            action.refused = action.refused or Question("", "", "close the tab")
        await tab.hold.drop()
        await self._interception.drain(tab.page)
        if self._is_armed and not (tab.dialog or tab.lost or tab.is_lent):
            with suppress(Error, TimeoutError, TabLost, DialogOpen):
                await tab.guard(tab.page.goto("about:blank", timeout=2000))
            await self._interception.drain(tab.page)

    @asynccontextmanager
    async def watching(self, is_move: bool = False) -> AsyncIterator[None]:
        """Around an action or a move."""
        hold, is_done = self._tab.hold, False
        if not self.is_on:
            self._actions.append(Action(None, is_move))
            yield
            return
        try:
            await self._start(is_move)
            self._is_acting = True
            try:
                yield
                is_done = True
            except DialogOpen:
                await hold.answered()
                raise
            except Exception:
                if not hold.refused:  # else the failure comes of the refusal
                    raise
            await hold.answered()
            if hold.refused:
                raise refusal(hold.refused, self.consents.read_only)
        finally:
            await self._end(is_done)
