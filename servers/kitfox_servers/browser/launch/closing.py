"""Sees to it that a page which was told to close does close."""

import asyncio
from contextlib import suppress

from playwright.async_api import Error, Page

_PAUSES = (0.3, 0.3, 0.5, 1, 2, 4, 8)


async def insist(page: Page) -> None:
    """Chromium forgets a close that crosses a navigation and loads on, and Playwright asks only once."""
    with suppress(Error):
        session = None
        for pause in _PAUSES:
            await asyncio.sleep(pause)
            if page.is_closed():
                return
            session = session or await page.context.new_cdp_session(page)
            target = (await session.send("Target.getTargetInfo"))["targetInfo"]
            await session.send("Target.closeTarget", {"targetId": target["targetId"]})
