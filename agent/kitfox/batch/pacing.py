"""Keeps the rows of a batch from coming at one site too fast."""

import asyncio
import time

from kitfox_core import sites
from kitfox_core.settings.schema import ReadingSettings


class Pace:
    def __init__(self, settings: ReadingSettings) -> None:
        self._seconds = settings.pace_seconds
        self._is_default = settings.pace_seconds == ReadingSettings().pace_seconds
        self._next: dict[str, float] = {}

    async def wait(self, url: str) -> None:
        """For a row's turn at its site. The default pace spares other people's servers, and so not this machine's."""
        if not (site := sites.origin_of(url)) or (self._is_default and sites.is_loopback(url)):
            return
        turn = max(self._next.get(site, 0), now := time.monotonic())
        self._next[site] = turn + self._seconds
        await asyncio.sleep(turn - now)
