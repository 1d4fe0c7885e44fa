"""Waits until the effect of an action or a navigation is over."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from playwright.async_api import Error, Frame

from kitfox_core.settings.schema import ActingSettings
from kitfox_core.text import shorten
from kitfox_servers.browser.page.snapshot import inert
from kitfox_servers.browser.tabs.hold import NotSent
from kitfox_servers.browser.tabs.navigation import NAVIGATION_SECONDS
from kitfox_servers.browser.tabs.tab import Tab

_LOADED_PAGE_SECONDS = 1.5  # a page that has loaded gets this long for frames and late scripts
_UNLOAD_SECONDS = 1.5  # from `beforeunload` to the request, on a busy machine
_FRAME_UNLOAD_SECONDS = 0.5  # a frame's request may be over already, and then all of this is waited
_COPIED_SHOWN = 600
_COMMIT_SECONDS = 2.0  # from a response that may be a file to the new document
_CERTAIN_SECONDS = 10.0  # for what is sure to come: a sent form's request, or the document of an HTML response


@dataclass
class Effect:
    busy: bool = False  # the wait ended before the page did
    missed: bool = False  # the page moved under the click, which was stopped
    landed: bool = False
    invalid: str = ""  # why the browser did not send a form


class EffectWaiter:
    """Create it just before acting, then `wait`."""

    def __init__(self, tab: Tab, settings: ActingSettings, is_late: bool = False) -> None:
        """`is_late`: what is awaited has started already."""
        self._tab, self.settings = tab, settings
        self._response, self._commits = tab.traffic.response, tab.commits
        self._tabs, self._documents = len(tab.opened), tab.traffic.documents
        if not is_late:
            tab.traffic.begin()

    @property
    def navigated(self) -> bool:
        return self._tab.traffic.response is not self._response

    async def wait(self, frame: Frame | None = None, opens: bool = False, patient: bool = False) -> Effect:
        """`opens`: a new tab is expected. `patient`: also await the longer timers with which typing is debounced."""
        hold = self._tab.hold
        while True:
            answers, effect = hold.answers, await self._wait(frame, opens, patient)
            await hold.answered()
            if hold.refused:
                raise NotSent
            if not effect.busy or hold.answers == answers:  # else the time went by while the user was asked
                return effect

    async def _wait(self, frame: Frame | None, opens: bool, patient: bool) -> Effect:
        tab, traffic, effect = self._tab, self._tab.traffic, Effect()
        allowed, network = self.settings.wait_timeout_ms / 1000, self.settings.wait_for_network
        start = time.monotonic()
        deadline, seen = start + allowed, self._response
        while True:
            if not await self._until(lambda: not traffic.navigation, start + NAVIGATION_SECONDS - time.monotonic()):
                return Effect(busy=True)
            if traffic.response is not seen:
                seen, frame, deadline = traffic.response, None, time.monotonic() + allowed
                if not self._brings_content():
                    return effect
                headers = seen.headers if seen else {}
                kind = "" if "content-disposition" in headers else headers.get("content-type", "")
                patience = _CERTAIN_SECONDS if "text/html" in kind and tab.status < 400 else _COMMIT_SECONDS
                await self._until(partial(self._has_arrived, seen), patience)
                self._commits = tab.commits
                if "pdf" in headers.get("content-type", ""):  # a viewer has nothing to wait for
                    return effect
            if tab.download or traffic.navigation_error or tab.page.is_closed():
                return effect
            try:
                limit = max(deadline - time.monotonic(), 0) * 1000
                state = await tab.call(
                    frame or tab.page.main_frame, "settle", limit=limit, network=network, patient=patient
                )
            except Error:  # the document went away, so the input did something
                frame, effect.landed = None, True
                await traffic.changed(0.02)
                state = {"again": True}
            effect.busy, effect.missed = state.get("busy", False), state.get("missed", False)
            tab.effects.stored |= state.get("stored", False)
            tab.effects.messages += [it for it in state.get("messages", []) if it not in tab.effects.messages]
            if copied := state.get("copied"):
                tab.note(f'Copied to the clipboard: "{inert(shorten(tab.vault.masker.text(copied), _COPIED_SHOWN))}"')
            effect.landed |= state.get("landed", False)
            if invalid := state.get("invalid"):
                effect.invalid = f'The form was not sent. "{invalid["label"]}": {invalid["reason"]}'
            if (opens and not effect.missed) or state.get("opens"):
                await self._until(lambda: len(tab.opened) > self._tabs or bool(tab.download), min(allowed, 3))
                return effect
            if state.get("submitting") and not await self._until(self._has_asked, _CERTAIN_SECONDS):
                return Effect(busy=True)
            if state.get("leaving"):
                in_frame = frame is not None and frame != tab.page.main_frame
                patience = _FRAME_UNLOAD_SECONDS if in_frame else _UNLOAD_SECONDS
                await self._until(partial(self._moved_on, seen, in_frame), patience)
            if time.monotonic() - start > NAVIGATION_SECONDS + allowed:
                return Effect(busy=True)
            if traffic.navigation or traffic.response is not seen:
                continue
            is_idle = partial(lambda hooked: not traffic.busy(hooked), state.get("hooked", False))
            if network and not is_idle() and not effect.busy:
                if self.navigated:
                    deadline = min(deadline, time.monotonic() + _LOADED_PAGE_SECONDS)
                if await self._until(is_idle, deadline - time.monotonic()):
                    continue
                effect.busy = True
            if not state.get("again") or time.monotonic() > deadline:
                return effect

    async def navigation_starts(self, seconds: float) -> bool:
        return await self._until(lambda: self._moved_on(self._response, False), seconds)

    def _has_asked(self) -> bool:
        return self._tab.traffic.documents > self._documents

    def _has_arrived(self, seen: object) -> bool:
        tab = self._tab
        return tab.commits > self._commits or bool(tab.download) or tab.traffic.response is not seen

    def _moved_on(self, seen: object, in_frame: bool) -> bool:
        traffic = self._tab.traffic
        return bool(traffic.navigation) or traffic.response is not seen or (in_frame and traffic.busy())

    def _brings_content(self) -> bool:
        response = self._tab.traffic.response
        return bool(response and response.status not in (204, 205))

    async def _until(self, done: Callable[[], bool], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not done():
            if time.monotonic() >= deadline or self._tab.page.is_closed() or self._tab.hold.refused:
                return False
            await self._tab.guard(self._tab.traffic.changed(0.01))
        return True
