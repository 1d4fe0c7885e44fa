"""For a model that can see: screenshots, and the mouse by itself."""

from kitfox_servers.browser.actions import gestures
from kitfox_servers.browser.actions.actor import Actor
from kitfox_servers.browser.browsing import Browsing
from kitfox_servers.browser.tabs import pictures
from kitfox_servers.toolkit import Reply, Toolset


async def click_point(actor: Actor, x: float, y: float) -> Reply:
    point = await gestures.place(actor, f"{x},{y}")
    await actor.ask(f"click at {x:g},{y:g}, whatever is there")
    return await gestures.move(actor, f"Clicked at {x:g},{y:g}.", actor.tab.page.mouse.click(*point))


def add_unlisted(tools: Toolset, browser: Browsing) -> None:
    """For kitfox's own agent, which offers them to a model that can see."""

    @tools.tool(read_only=True, listed=False)
    async def picture(tab_id: str, page: int = 1) -> Reply:
        async with browser.tabs.use(tab_id) as tab:
            if not tab.file:
                return Reply(
                    "The picture shows the window, with refs.", image=await pictures.of_page(tab, with_refs=True)
                )
            png, count = await pictures.of_file(tab, page)
            return Reply(f"The picture shows page {page} of {count}.", image=png)

    @tools.tool(read_only=False, listed=False)
    async def click_at(tab_id: str, x: float, y: float) -> Reply:
        return await browser.act(tab_id, lambda actor: click_point(actor, x, y))


def add(tools: Toolset, browser: Browsing) -> None:
    @tools.tool(read_only=True)
    async def screenshot(tab_id: str, full_page: bool = False) -> Reply:
        """Take a picture of a tab."""
        async with browser.tabs.use(tab_id) as tab:
            return Reply(f"A screenshot of {tab.url}", image=await pictures.of_page(tab, full_page))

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
        return await browser.act(tab_id, lambda actor: click_point(actor, x, y))
