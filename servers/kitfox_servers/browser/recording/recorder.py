"""Listens to the tabs of a window: what the person does there, and what that sends."""

import asyncio
import json
import secrets
from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from playwright.async_api import Error, Frame, Page, Request

from kitfox_core import consent, sites
from kitfox_core.consent import Question
from kitfox_core.current_tab import CURRENT_TAB
from kitfox_core.text import shorten
from kitfox_servers.browser.browsing import Browsing
from kitfox_servers.browser.guard import risky_actions
from kitfox_servers.browser.guard.action import Action
from kitfox_servers.browser.guard.interception import Interception, outgoing_of
from kitfox_servers.browser.guard.questions import Questions
from kitfox_servers.browser.injected import script
from kitfox_servers.browser.page import wire
from kitfox_servers.browser.page.redact import redact
from kitfox_servers.browser.page.snapshot import Snapshot
from kitfox_servers.browser.recording.deeds import Deed, Deeds
from kitfox_servers.browser.tabs import file_responses, locating
from kitfox_servers.browser.tabs.tab import Tab

_LOOK_SECONDS = 0.3  # between two checks that every frame has the recorder


@dataclass(frozen=True)
class Pointed:
    """What the user wants read out."""

    tab_id: str
    tab: int
    text: str
    around: str  # the text of its row or paragraph
    field: dict[str, Any]  # what finds it again, if it is a field


class Recorder:
    def __init__(self, browsing: Browsing) -> None:
        self._browsing, self._binding = browsing, f"_{secrets.token_hex(6)}"
        self.deeds = Deeds()
        self.agreed: dict[str, None] = {}  # the keys of the questions that a replay of it will meet
        self.warnings: dict[str, None] = {}
        self.pointed: asyncio.Queue[Pointed] = asyncio.Queue()
        self._is_pointing = False
        self._numbers: dict[str, int] = {}  # of the tabs that have shown a page
        self._asked: dict[str, tuple[str, bool]] = {}  # each tab's last address, and whether a step led there
        self._stray = False  # the last click was on nothing that a replay can find

    async def start(self, url: str) -> Tab:
        tabs = self._browsing.tabs
        tab = await (tabs.borrow() if url == CURRENT_TAB else tabs.new(url))
        if tab.browser.relay:
            tab.browser.relay.is_by_hand = True
            await tab.page.bring_to_front()
        self._interception = Interception(tab.page.context)
        await self._join(tab)
        tabs.on_open.append(lambda other: other.spawn(self._join(other)))

        def opened_by_user(page: Page) -> None:
            tabs.adopt(page, tab.browser)

        if not tab.browser.borrowed:
            tab.page.context.on("page", opened_by_user)
        self._numbers[tab.id] = 1
        self.deeds.add(Deed("open", 1, tab.url if tab.is_lent else url, changes=True))
        if not tab.is_lent:
            await self._browsing.navigate(tab.id, url)
        await self._install(tab)
        return tab

    async def point(self) -> None:
        """From now on, a click does nothing but mark what is to be read out."""
        self._is_pointing = True
        await asyncio.gather(*map(self._install, list(self._browsing.tabs.open.values())))

    async def _install(self, tab: Tab) -> None:
        async def in_frame(frame: Frame) -> None:
            with suppress(Error, TimeoutError):  # it has gone, or waits on a box
                call = script.call(frame, "record", binding=self._binding, pointing=self._is_pointing)
                await asyncio.wait_for(call, 2)

        await asyncio.gather(*map(in_frame, tab.page.frames))

    async def _keep_installed(self, tab: Tab) -> None:
        while not tab.page.is_closed():
            await self._install(tab)
            await asyncio.sleep(_LOOK_SECONDS)

    async def _join(self, tab: Tab) -> None:
        page = tab.page
        page.on("request", lambda request: self._requested(tab, request))
        page.on("download", lambda _: self._downloaded(tab))
        await page.expose_binding(
            self._binding, lambda source, text: self._heard(tab, source["frame"], json.loads(text))
        )
        if tab.browser.hooked:
            start = script.expression("record", binding=self._binding, pointing=False)
            await page.add_init_script(f"{tab.browser.script}, {start}")
        await self._interception.add(page, lambda request: self._passes(tab, request))
        tab.spawn(self._keep_installed(tab))

    def _agree(self, question: Question | None, url: str) -> None:
        if question:
            self.agreed[Question(question.topic, sites.origin_of(url) or question.site, "").key] = None

    def _requested(self, tab: Tab, request: Request) -> None:
        if request is tab.traffic.navigation and not request.redirected_from:
            cause = self.deeds.cause
            self._asked[tab.id] = tab.mask(request.url), bool(cause and cause.do not in ("open", "go"))
            if cause and cause.is_press:
                cause.changes = True

    async def _passes(self, tab: Tab, request: Request) -> bool:
        """Nothing is held back. A write that follows a step is one that the user has agreed to, by making it."""
        outgoing, cause = outgoing_of(request), self.deeds.cause
        if (outgoing.verb in ("GET", "HEAD", "OPTIONS") and not outgoing.says_it_writes) or self._is_pointing:
            return True
        if self._stray and outgoing.kind == "page":
            self.warnings["A form was sent by a click that kitfox cannot repeat, since it was on no control."] = None
        if cause and cause.control and (outgoing.kind == "page" or not outgoing.only_reports(cause.control.label)):
            is_own = outgoing.kind == "page" or sites.is_same_site(outgoing.url, cause.url)
            if is_own or outgoing.has_credentials or cause.control.submits:
                self._agree(Question(tab.mask(outgoing.address(sites.origin_of(cause.url))), "", ""), cause.url)
            is_sender = cause.is_press and not (cause.control.href and not cause.control.method)
            cause.sends |= is_own and is_sender and outgoing.verb != "GET" and not outgoing.only_reads
        return True

    def _downloaded(self, tab: Tab) -> None:
        if (last := self.deeds.last) and last.do == "click":
            last.do, last.changes = "download", False
        tab.spawn(file_responses.receive(tab, navigated=False, steered=False))

    def _arrived(self, tab: Tab, event: dict[str, Any]) -> None:
        """A page that no step has led to was opened by its address, or by the browser's own buttons."""
        last = self.deeds.last
        url, is_caused = self._asked.pop(
            tab.id, (tab.mask(event["value"]), bool(tab.openers and last and last.is_press))
        )
        if tab.id not in self._numbers:
            self._numbers[tab.id] = len(self._numbers) + 1
            if not (is_caused and tab.openers):
                self.deeds.add(Deed("open", self._numbers[tab.id], url, changes=True))
        elif last and last.do == "open" and last is self.deeds.cause:
            return
        elif event["how"] == "back_forward" or (event["how"] != "reload" and not (is_caused or event["referrer"])):
            if not (is_caused and last and last.changes and last.control and not last.control.href):
                self.deeds.add(Deed("go", self._numbers[tab.id], url, changes=True))
        elif self._stray and not is_caused:
            self.deeds.add(Deed("go", self._numbers[tab.id], url, changes=True))
        self._stray = False

    def _answered_box(self, tab: Tab, event: dict[str, Any]) -> None:
        tab.take_dialog()
        last = self.deeds.last
        deed = Deed("accept" if event["isAccepted"] else "dismiss", self._numbers.get(tab.id, 1), event["value"])
        deed.control, deed.url = (last.control, last.url) if last else (None, tab.page.url)
        self.deeds.add(deed)
        if event["isAccepted"]:
            self._agree(Questions(tab, Action(None), []).of_box(event["message"]), "")

    def _acted(self, tab: Tab, url: str, page: Snapshot, event: dict[str, Any]) -> None:
        control, number = page.live.get((page.id, event["id"])), self._numbers.get(tab.id, 1)
        if event["kind"] == "point":
            field = locating.describe(page, control) if control and event["isField"] else {}
            self.pointed.put_nowait(Pointed(tab.id, number, event["value"], event["around"], field))
            return
        self.deeds.take(event, page, control, number, url)
        self._stray = event["kind"] == "click" and not control
        if event["kind"] == "upload":
            self._agree(Question(consent.UPLOAD, "", ""), url)
        if event.get("count", 1) > 1:
            self.warnings[f'Of the {event["count"]} files, only "{shorten(event["value"], 60)}" is in the replay.'] = (
                None
            )
        if control and (last := self.deeds.last) and last.is_press and event["kind"] in ("click", "key"):
            from_key = control.role == "textbox" and event["kind"] == "key"
            pressed = risky_actions.pressed_by(page, control, event["value"]) if from_key else control
            action = Action(page, is_account=True, control=control, pressed=pressed)
            self._agree(Questions(tab, action, []).before_press(page), url)

    def _heard(self, tab: Tab, frame: Frame, event: dict[str, Any]) -> None:
        kind = event["kind"]
        if self._is_pointing and kind != "point":
            return
        if kind == "arrive" and frame == tab.page.main_frame:
            self._arrived(tab, event)
        elif kind == "text":
            self.deeds.text(event["value"])
        elif kind == "double":
            self.deeds.double()
        elif kind == "box":
            self._answered_box(tab, event)
        elif kind == "file":
            for deed in (it for it in self.deeds.all if (it.do, it.value) == ("upload", event["value"])):
                deed.file = b64decode(event["content"])
        elif "lines" in event.get("page", ()):
            page = redact(wire.whole(event["page"], {}), tab.vault.masker)
            self._acted(tab, frame.url if sites.origin_of(frame.url) else tab.page.url, page, event)
