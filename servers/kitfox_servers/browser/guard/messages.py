"""Holds the messages of WebSockets and of shared workers, which no route sees. The page script keeps them waiting."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

from playwright.async_api import Error, Frame, Request, Response, Worker

from kitfox_servers.browser.guard.outgoing import MESSAGE, Outgoing, Sender
from kitfox_servers.browser.injected import script
from kitfox_servers.browser.tabs.tab import Tab

Judge = Callable[[Outgoing], Awaitable[bool]]

_START_SECONDS, _MOST_SCRIPTS = 3, 200


def sender_of(facts: dict[str, Any]) -> Sender:
    return Sender(facts.get("by", ""), facts.get("action", 0), facts.get("documentAge", float("inf")))


def _message_of(facts: dict[str, Any]) -> Outgoing:
    return Outgoing(facts.get("method", MESSAGE), facts["url"], facts["body"], sender=sender_of(facts))


class Messages:
    """Those of one tab."""

    def __init__(self, tab: Tab, judge: Judge, learn: Callable[[Outgoing], None]) -> None:
        self._tab, self._judge, self._learn = tab, judge, learn
        self._relays: dict[Frame | Worker, asyncio.Task[None]] = {}
        self._is_on = False
        self._has_sockets = self._has_shared_worker = False
        self._scripts: list[Response] = []  # not yet searched for a shared worker
        self.unholdable = ""  # the channel that cannot be held on this page, if it has one
        tab.page.on("websocket", lambda _: self._opened_socket())
        tab.page.on("request", self._requested)
        tab.page.on("response", self._answered)
        tab.page.on("worker", lambda worker: tab.spawn(self._hold_in_worker(worker)) if self._is_on else None)

    def _opened_socket(self) -> None:
        self._has_sockets = True

    def _requested(self, request: Request) -> None:
        """Stock Firefox reports a socket as a request."""
        self._has_sockets |= "sec-websocket-version" in request.headers

    def _answered(self, response: Response) -> None:
        if response.request.resource_type == "script" and len(self._scripts) < _MOST_SCRIPTS:
            self._scripts.append(response)

    async def _starts_shared_worker(self) -> bool:
        """No browser reports one, so without hooks only the page's source tells."""
        while self._scripts and not self._has_shared_worker:
            with suppress(Error, TimeoutError):
                source = await asyncio.wait_for(self._scripts.pop().body(), _START_SECONDS)
                self._has_shared_worker = b"new SharedWorker" in source
        return self._has_shared_worker

    def forget(self) -> None:
        """The tab has a new page."""
        self._has_sockets, self._has_shared_worker, self._scripts = False, False, []

    async def _relay(self, ask: Callable[..., Awaitable[dict[str, Any]]]) -> None:
        verdicts: list[bool] = []
        with suppress(Error):  # the document has gone
            while held := (await ask(verdicts=verdicts))["held"]:
                verdicts = [await self._judge(_message_of(held[0]))]

    def _start_relay(self, place: Frame | Worker, ask: Callable[..., Awaitable[dict[str, Any]]]) -> None:
        self._relays = {it: relay for it, relay in self._relays.items() if not relay.done()}
        if place not in self._relays:
            self._relays[place] = self._tab.spawn(self._relay(ask))

    async def _hold_in_worker(self, worker: Worker) -> None:
        """Only Chromium runs a script in one. Elsewhere, what the page posts to its workers is held."""
        if self._tab.engine == "chromium":
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(script.call_worker(worker, on=True), _START_SECONDS)
                self._start_relay(worker, partial(script.call_worker, worker))

    async def _hold_in_frame(self, frame: Frame, action: int, on_leaving: bool) -> None:
        is_chromium = self._tab.engine == "chromium"
        with suppress(Error, TimeoutError):
            workers = self._has_sockets and not is_chromium
            start = script.call(frame, "keepBack", on=True, action=action, onLeaving=on_leaving, workers=workers)
            facts = await asyncio.wait_for(start, _START_SECONDS)
            for sent in facts["own"]:
                self._learn(_message_of(sent))
            if facts["hooked"]:
                self._start_relay(frame, partial(script.call, frame, "heldMessages"))
            elif self._has_sockets:
                self.unholdable = "a WebSocket"
            elif facts["mayShare"] and (facts["sharesInline"] or await self._starts_shared_worker()):
                self.unholdable = "a shared worker"
            if facts["isControlled"] and (self._tab.browser.relay or not is_chromium):
                self.unholdable = "a service worker"

    async def hold(self, action: int, on_leaving: bool) -> None:
        """`on_leaving`: also drop what the page sends as it is left, when nobody can be asked."""
        self._is_on, self.unholdable = True, ""
        frames = {self._tab.page.main_frame, *(place.frame for place in self._tab.places.values())}
        await asyncio.gather(
            *(self._hold_in_frame(frame, action, on_leaving) for frame in frames),
            *map(self._hold_in_worker, self._tab.page.workers),
        )

    async def release(self) -> None:
        self._is_on, relays, self._relays = False, self._relays, {}
        for place in [place for place, relay in relays.items() if not relay.done()]:
            with suppress(Error, TimeoutError):
                stop = (
                    script.call(place, "keepBack", on=False)
                    if isinstance(place, Frame)
                    else script.call_worker(place, on=False)
                )
                await asyncio.wait_for(stop, _START_SECONDS)
