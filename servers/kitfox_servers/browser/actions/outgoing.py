"""Judges each request that an action causes, before it leaves the browser."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit
from weakref import WeakKeyDictionary

from playwright.async_api import Error, Request, Route

from kitfox_core import consent, sites
from kitfox_core.consent import Question
from kitfox_core.settings.schema import ApprovalsSettings
from kitfox_core.text import clean, shorten
from kitfox_servers.browser.injected import script
from kitfox_servers.browser.launch.scout_context import READING_METHODS
from kitfox_servers.browser.page.snapshot import Control, Snapshot
from kitfox_servers.browser.tabs.hold import NotSent
from kitfox_servers.browser.tabs.tab import DialogOpen, Tab, TabLost
from kitfox_servers.toolkit import ToolError, approved, client_wishes, require

_OVERRIDE = re.compile(r'(?i)\b_method"?\s*[=:]?\s*"?delete\b')
_GRAPHQL_QUERY = re.compile(r'"query"\s*:\s*"(\s|\\n)*(query\b|\{)')
_WRITING = (consent.SUBMIT, consent.RESEND, consent.UPLOAD, consent.SCRIPT)
_LOOK_SECONDS = 1


@dataclass
class Form:
    id: int
    action: str
    posts: bool
    names: list[str]
    purpose: str  # "search", "login" or nothing


@dataclass
class _Carried:
    """What a tab's next call must know of its last."""

    is_routed: bool = False
    outgoing: "Outgoing | None" = None  # of the call under way, or of one that waits on a box
    yes_waits: bool = False  # an approved action has only opened a dialog that the page draws


_carried: WeakKeyDictionary[Tab, _Carried] = WeakKeyDictionary()


def _body(request: Request) -> str:
    return (request.post_data_buffer or b"")[:100_000].decode(errors="replace")


def _confirming(page: Snapshot | None) -> list[Control]:
    """The buttons of an open dialog that only asks whether to go on."""
    controls = [it for line in page.lines if line.region == "dialog" for it in line.controls] if page else []
    return controls if len(controls) <= 3 and all(it.role in ("button", "clickable") for it in controls) else []


class Outgoing:
    """The approvals of one action, or of one move through the history."""

    def __init__(self, tab: Tab, settings: ApprovalsSettings, is_move: bool = False) -> None:
        self._tab, self._is_move, wishes = tab, is_move, client_wishes()
        self._read_only = settings.read_only or bool(wishes.get("read_only"))
        self._is_strict = self._read_only or "strict" in (settings.mode, wishes.get("mode"))
        self.is_on = not tab.is_scout and (self._read_only or approved() is not None)
        self._carried = _carried.setdefault(tab, _Carried())
        self._forms: dict[tuple[str, int], Form] = {}
        self.control: Control | None = None  # the one that is acted on
        self.submits = False  # the action is one that sends that control's form
        self._has_yes = self._has_written = False
        self._confirms: list[Control] = []
        self._response, self._commits = tab.traffic.response, tab.commits

    @property
    def harmless_forms(self) -> set[tuple[str, int]]:
        return {key for key, form in self._forms.items() if form.purpose}

    @property
    def _own_form(self) -> Form | None:
        return self._forms.get((self.control.document, self.control.form)) if self.control else None

    @property
    def _is_covered(self) -> bool:
        return self._has_yes or any(self.control and it.key == self.control.key for it in self._confirms)

    async def ask(self, question: Question, has_begun: bool) -> None:
        """Go on only with a yes. An action that has begun waits for it, since it must not be done over."""
        if not self.is_on or (question.topic == consent.SUBMIT and self._is_covered):
            return
        if self._read_only and question.topic in _WRITING:
            self._tab.hold.refused = question
            raise NotSent
        if not has_begun or approved() is None:
            require(question)
        elif not await self._tab.hold.ask(question):
            raise NotSent
        self._has_yes |= question.topic in _WRITING

    async def ask_to_reload(self) -> None:
        if (request := self._tab.resent) and self._tab.engine == "firefox":  # it asks in a box that is out of reach
            raise ToolError("This page is the answer to a form, which Firefox does not send again. Navigate to a URL.")
        if request and request.url not in self._tab.searched:
            await self.ask(self._question(request), has_begun=False)

    def _only_reads(self, request: Request) -> bool:
        """Whether a POST is a search or a login."""
        body, own = _body(request), self._own_form
        if self._is_move:
            return request.url in self._tab.searched
        there = [form for form in self._forms.values() if form.posts and form.action == request.url]
        if own and own in there:
            return bool(own.purpose)
        if not request.is_navigation_request():
            is_query = bool(_GRAPHQL_QUERY.search(body)) and "mutation" not in body
            return is_query or bool(own and own.purpose) or bool(self.control and self.control.type == "search")
        names = {name for name, _ in parse_qsl(body, keep_blank_values=True)}
        fitting = [form for form in there if names <= set(form.names)]
        return bool(fitting) and all(form.purpose for form in fitting)

    async def _is_background(self, request: Request) -> bool:
        if request.is_navigation_request():
            return False
        if self._tab.traffic.response is not self._response and self._tab.commits != self._commits:
            return True  # it comes from a page that has just loaded
        is_ping = request.resource_type in ("ping", "beacon")
        if is_ping and urlsplit(request.url).hostname != urlsplit(self._tab.page.url).hostname:
            return True
        with suppress(Error, TimeoutError):
            look = script.call(request.frame, "isRoutine", request=f"{request.method} {request.url}")
            return bool((await asyncio.wait_for(look, _LOOK_SECONDS))["routine"])
        return False

    async def _needs_yes(self, request: Request) -> bool:
        overridden = request.headers.get("x-http-method-override", "").upper() == "DELETE"
        deletes = request.method == "DELETE" or overridden or bool(_OVERRIDE.search(f"{request.url} {_body(request)}"))
        if not deletes and request.method == "POST" and self._only_reads(request):
            if request.is_navigation_request():
                self._tab.searched.add(request.url)
            self._tab.traffic.excuse(request)
            return False
        self._has_written = True
        if self._is_covered or (self._is_move and not request.is_navigation_request()):
            return False
        own = self._own_form
        is_form = request.is_navigation_request() or bool(own and own.posts and own.action == request.url)
        is_form |= bool(own and self.submits and request.resource_type in ("fetch", "xhr"))
        return (deletes or is_form or self._is_strict) and not await self._is_background(request)

    def _question(self, request: Request) -> Question:
        tab, url = self._tab, urlsplit(request.url)
        site = sites.origin_of(tab.page.url) or sites.origin_of(request.url)
        place = url.path if sites.origin_of(request.url) == site else url.netloc + url.path
        action = f"send {request.method} {shorten(place, 120)}"
        if self._is_move:
            return Question(consent.RESEND, site, tab.mask(f"{action} again, which may do the same thing twice"))
        if self.control:
            row = f" ({shorten(', '.join(self.control.context), 80)})" if self.control.context else ""
            action += f' for "{shorten(self.control.label, 60)}"{row}'
        if "urlencoded" in request.headers.get("content-type", ""):
            hidden = tab.password_names
            sent = [(name, tab.vault.masker.text(value)) for name, value in parse_qsl(_body(request))[:12]]
            has_password = any(it.type == "password" for it in (tab.shown.controls if tab.shown else []))
            shown = [it if has_password or it in hidden else f'{it} = "{shorten(value, 60)}"' for it, value in sent]
            action += f", with {shorten(', '.join(shown), 400)}" * bool(shown)
        return Question(consent.SUBMIT, site, tab.vault.masker.text(clean(action)))

    async def _lets_go(self, request: Request) -> bool:
        hold = self._tab.hold
        if request.method in READING_METHODS or not await self._needs_yes(request):
            return True
        if self._read_only or self._carried.outgoing is not self:  # then nobody is there to ask
            hold.refused = hold.refused or self._question(request)
        if not (hold.refused or self._has_yes):
            self._has_yes = await hold.ask(self._question(request))
        return not hold.refused

    async def _read_forms(self) -> None:
        tab = self._tab
        documents = {it.document for it in tab.shown.controls if it.form} if tab.shown else set()
        for document in documents & tab.places.keys():
            with suppress(Error):
                found = (await tab.call(tab.places[document].frame, "forms"))["forms"]
                self._forms |= {(document, form["id"]): Form(**form) for form in found}

    async def _start(self) -> None:
        tab, carried = self._tab, self._carried
        earlier, carried.outgoing = carried.outgoing, self
        self._confirms, carried.yes_waits = _confirming(tab.shown) if carried.yes_waits else [], False
        if tab.dialog:  # the page answers nothing now, and the action that opened the box goes on
            if earlier:
                self._has_yes, self._forms, self.control = earlier._is_covered, earlier._forms, earlier.control
            return
        if not self._is_move:
            await self._read_forms()
        if not carried.is_routed and (tab.has_posted or not self._is_move):

            async def judge(route: Route) -> None:
                outgoing = carried.outgoing
                with suppress(Error):  # the page has taken the request back
                    if not outgoing or await outgoing._lets_go(route.request):
                        await route.fallback()
                    else:
                        tab.traffic.withhold(route.request)
                        await route.abort("aborted")

            await tab.guard(tab.page.route("**/*", judge))
            carried.is_routed = True

    def withdraw(self) -> None:
        """The user's yes was for accepting a box, and it is being dismissed."""
        self._has_yes = False

    async def _end(self) -> None:
        tab, carried = self._tab, self._carried
        tab.hold.answer(False)
        if tab.dialog:
            return
        carried.outgoing = None
        carried.yes_waits = self._has_yes and not (self._has_written or self._confirms)
        if carried.is_routed:
            with suppress(Error, TabLost, DialogOpen):
                carried.is_routed = False
                await tab.guard(tab.page.unroute("**/*"))

    @asynccontextmanager
    async def watching(self) -> AsyncIterator[None]:
        """Requests are intercepted only for this long, since interception has broken pages in Camoufox."""
        hold = self._tab.hold
        hold.begin()
        if not self.is_on:
            yield
            return
        try:
            await self._start()
            try:
                yield
            except DialogOpen:
                await hold.answered()
                raise
            except Exception:
                if not hold.refused:  # else the failure comes of the refusal
                    raise
            await hold.answered()
            if refused := hold.refused:
                why = "kitfox is read-only (--read-only)" if self._read_only else "It was not approved"
                raise ToolError(f"Not done: {refused.action}, on {refused.site}. {why}.", declined=True)
        finally:
            await self._end()
