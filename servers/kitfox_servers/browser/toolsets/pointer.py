"""For a model that can see: screenshots, and the mouse by itself."""

from typing import Any

from kitfox_core.errors import KitfoxError
from kitfox_servers.browser.actions import gestures
from kitfox_servers.browser.actions.actor import Actor
from kitfox_servers.browser.browsing import Browsing
from kitfox_servers.toolkit import Reply, Toolset

_MAX_HEIGHT = 16_000  # pixels; browsers cannot draw more at once


async def take_screenshot(browser: Browsing, tab_id: str, full_page: bool) -> Reply:
    async with browser.tabs.use(tab_id) as tab:
        if tab.dialog or tab.file:
            raise KitfoxError("The tab shows a dialog box or a file's text, which have no picture. Use read_tab.")
        width = (await tab.call(tab.page.main_frame, "extent"))["pageWidth"]
        clip: Any = {"x": 0, "y": 0, "width": width, "height": _MAX_HEIGHT} if full_page else None
        image = await tab.guard(tab.page.screenshot(full_page=full_page, clip=clip, scale="css", caret="initial"))
        return Reply(f"A screenshot of {tab.url}", image=image)


def add(tools: Toolset, browser: Browsing) -> None:
    @tools.tool(read_only=True)
    async def screenshot(tab_id: str, full_page: bool = False) -> Reply:
        """Take a picture of a tab."""
        return await take_screenshot(browser, tab_id, full_page)

    @tools.tool(read_only=False)
    async def hover(tab_id: str, ref: str) -> Reply:
        """Rest the pointer on a ref, or on x,y from 0 to 1, and show what changed."""
        return await browser.act(tab_id, lambda actor: gestures.hover(actor, ref))

    @tools.tool(read_only=False, destructive=True)
    async def drag(tab_id: str, start: str, end: str) -> Reply:
        """Drag from start to end. Each is a ref, or x,y from 0 to 1."""

        async def act(actor: Actor) -> Reply:
            await actor.ask(f"drag from {start} to {end}, whatever is there")
            return await gestures.drag(actor, start, end)

        return await browser.act(tab_id, act)

    @tools.tool(read_only=False, destructive=True)
    async def click_at(tab_id: str, x: float, y: float) -> Reply:
        """Click a place in the window. x and y run from 0 to 1, from the top left."""

        async def act(actor: Actor) -> Reply:
            point = await gestures.place(actor, f"{x},{y}")
            await actor.ask(f"click at {x:g},{y:g}, whatever is there")
            return await gestures.move(actor, f"Clicked at {x:g},{y:g}.", actor.tab.page.mouse.click(*point))

        return await browser.act(tab_id, act)
