"""For a model that can see: screenshots, and the mouse by itself."""

from collections.abc import Coroutine
from typing import Any

from kitfox_core import consent
from kitfox_core.errors import KitfoxError
from kitfox_servers.browser.actions import Actor
from kitfox_servers.browser.browsing import Browsing
from kitfox_servers.browser.navigation import arrive
from kitfox_servers.browser.settling import Settling
from kitfox_servers.toolkit import Reply, Toolset

_DRAG_STEPS = 8
_MAX_HEIGHT = 16_000  # pixels; browsers cannot draw more at once


async def _place(actor: Actor, target: str) -> tuple[float, float]:
    """A ref's point, or `x,y` as shares of the window."""
    if "," in target:
        try:
            x, y = map(float, target.split(","))
        except ValueError:
            x = y = -1
        if not (0 <= x <= 1 and 0 <= y <= 1):
            raise KitfoxError("Coordinates run from 0 to 1, from the window's top left: its middle is 0.5,0.5.")
        width, height = await actor.tab.guard(actor.tab.page.evaluate("[innerWidth - 1, innerHeight - 1]"))
        return x * width, y * height
    ref, control = await actor.target(target)
    if "problem" in (point := await actor.point(control)):
        raise await actor.refusal(ref, control, point)
    return point["x"], point["y"]


async def _move(actor: Actor, done: str, moves: Coroutine[Any, Any, None]) -> Reply:
    tab, settling = actor.tab, Settling(actor.tab, actor.acting)
    for place in tab.places.values():  # also lifts the guard that holds a click to the control last aimed at
        await tab.call(place.frame, "begin")
    actor.done = done
    await tab.guard(moves)
    return actor.replies.effect(tab, await arrive(tab, settling, await settling.wait()), done)


async def take_screenshot(browser: Browsing, tab_id: str, full_page: bool) -> Reply:
    async with browser.tabs.use(tab_id) as tab:
        if tab.dialog or tab.file:
            raise KitfoxError("The tab shows a dialog box or a file's text, which have no picture. Use read_tab.")
        width = await tab.guard(tab.page.evaluate("document.documentElement.scrollWidth"))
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

        async def act(actor: Actor) -> Reply:
            point = await _place(actor, ref)
            return await _move(actor, f"Hovered over {ref}.", actor.tab.page.mouse.move(*point, steps=2))

        return await browser.act(tab_id, act)

    @tools.tool(read_only=False, destructive=True)
    async def drag(tab_id: str, start: str, end: str) -> Reply:
        """Drag from start to end. Each is a ref, or x,y from 0 to 1."""

        async def act(actor: Actor) -> Reply:
            actor.ask(consent.SUBMIT, None, f"drag from {start} to {end}, whatever is there")
            mouse, _ = actor.tab.page.mouse, await _place(actor, end)
            source, goal = await _place(actor, start), await _place(actor, end)
            if source != await _place(actor, start):
                raise KitfoxError("Both ends of a drag must fit in the window. Nothing was done.")

            async def moves() -> None:
                await mouse.move(*source)
                await mouse.down()
                await mouse.move(*goal, steps=_DRAG_STEPS)
                await mouse.up()

            return await _move(actor, f"Dragged from {start} to {end}.", moves())

        return await browser.act(tab_id, act)

    @tools.tool(read_only=False, destructive=True)
    async def click_at(tab_id: str, x: float, y: float) -> Reply:
        """Click a place in the window. x and y run from 0 to 1, from the top left."""

        async def act(actor: Actor) -> Reply:
            point = await _place(actor, f"{x},{y}")
            actor.ask(consent.SUBMIT, None, f"click at {x:g},{y:g}, whatever is there")
            return await _move(actor, f"Clicked at {x:g},{y:g}.", actor.tab.page.mouse.click(*point))

        return await browser.act(tab_id, act)
