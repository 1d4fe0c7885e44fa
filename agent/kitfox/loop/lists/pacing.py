"""Makes the moves of a long read: at a pace, within a deadline, and again after a site has asked for a pause."""

import asyncio
import time
from itertools import count
from typing import Any

from kitfox.conversation.events import Progress
from kitfox.conversation.records import Call
from kitfox.loop.browser.stepper import Stepper
from kitfox.loop.page import Page
from kitfox_core.settings.schema import ReadingSettings
from kitfox_core.text import shorten

_RETRIES = 5


class CutShort(Exception):
    """The list goes on, and was not read further. The message says why."""


class PacedTab:
    """Starts as the tab in use. Addresses load in a second tab, so that the first stays where it is."""

    def __init__(self, stepper: Stepper, settings: ReadingSettings) -> None:
        self._stepper, self._settings = stepper, settings
        self.id, self._second = stepper.state.tab_id, ""
        self.refusal: dict[str, Any] = {}  # of the last move's request for data, if that failed
        self.is_loading = False  # a request that the last move began has no answer yet
        self.said, self.is_out_of_time = "", False  # `said` is the first line of the last move's reply
        self._moved, self._pace = time.monotonic(), settings.pace_seconds
        self._deadline = self._moved + settings.deadline_seconds

    async def _wait(self, seconds: float, why: str = "") -> None:
        if time.monotonic() + max(seconds, 0) > self._deadline:
            self.is_out_of_time = True
            limit = f"{self._settings.deadline_seconds:g} seconds (reading.deadline_seconds)"
            raise CutShort(f"{why} The time limit is {limit}.".strip())
        if why:
            self._stepper.emit(Progress(0, None, why))
        await asyncio.sleep(seconds)

    async def look(self) -> Page:
        output = await self._stepper.approvals.call("outline", {"tab_id": self.id})
        if output.error:
            raise CutShort(output.text.partition("\n")[0])
        await self._stepper.leaks.note(Call("outline", {}), output)
        self.refusal, self.is_loading = output.meta.get("refusal") or {}, output.meta.get("is_loading", False)
        return Page.from_meta(output.meta)

    async def _call(self, tool: str, arguments: dict[str, str]) -> None:
        stepper = self._stepper
        if tool == "navigate" and arguments["url"] != "reload":
            opening = arguments | ({"browser": stepper.state.browser} if stepper.state.browser else {})
            wanted = ("navigate", arguments | {"tab_id": self._second}) if self._second else ("open_tab", opening)
            output = await stepper.approvals.call(*wanted)
            self._second = output.meta.get("tab_id", self._second)
            self.id = self._second or self.id
        else:
            output = await stepper.approvals.call(tool, arguments | {"tab_id": self.id}, is_guess=True)
        self.said = output.text.partition("\n")[0]
        if output.error:
            raise CutShort(self.said)

    async def move(self, tool: str, **arguments: str) -> Page:
        await self._wait(self._moved + self._pace - time.monotonic())
        await self._call(tool, arguments)
        return await self.arrive()

    async def arrive(self) -> Page:
        """The page, loaded again if the site has turned it down for now."""
        for tries in count():
            self._moved, page = time.monotonic(), await self.look()
            if not self.refusal.get("is_page"):
                break
            if not await self.waits_out(tries):
                raise CutShort(f"{shorten(page.url, 100)} answered HTTP {self.refusal['status']}.")
            await self._call("navigate", {"url": "reload"})
        return page

    async def waits_out(self, tries: int) -> bool:
        """Whether the last move's refusal is one that passes, such as a 429. If so, it has waited for that."""
        status = self.refusal.get("status", 0)
        if tries >= (_RETRIES if status == 429 else status >= 500):
            return False
        seconds = max(self.refusal["retry_after"] or 2**tries, self._pace)
        await self._wait(seconds, f"The site needs a pause of {seconds:.0f} s (HTTP {status}).")
        self._pace = min(self._pace * 1.5, max(self._pace, 5))
        return True

    async def close(self) -> None:
        if self._second:
            await self._stepper.toolbox.call("close_tab", {"tab_id": self._second})
