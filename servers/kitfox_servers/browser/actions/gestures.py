"""What the pointer does beside a plain click: double and right clicks, hovering and dragging."""

import asyncio
from collections.abc import Coroutine
from typing import Any, Literal

from playwright.async_api import Mouse

from kitfox_core.errors import KitfoxError
from kitfox_servers.browser.actions.actor import Actor
from kitfox_servers.browser.actions.navigating import arrive
from kitfox_servers.browser.actions.waiting import EffectWaiter
from kitfox_servers.toolkit import Reply

Gesture = Literal["click", "double", "right", "hover", "drag"]
Point = tuple[float, float]

_DRAG_STEPS = 8
_DRAG_PAUSE = 0.06  # seconds; sorting libraries look where the pointer is on a timer


async def place(actor: Actor, target: str) -> Point:
    """A ref's point, or `x,y` as shares of the window."""
    if "," in target:
        try:
            x, y = map(float, target.split(","))
        except ValueError:
            x = y = -1
        if not (0 <= x <= 1 and 0 <= y <= 1):
            raise KitfoxError("Coordinates run from 0 to 1, from the window's top left: its middle is 0.5,0.5.")
        extent = await actor.tab.call(actor.tab.page.main_frame, "extent")
        return x * (extent["width"] - 1), y * (extent["height"] - 1)
    ref, control = await actor.target(target)
    if "problem" in (point := await actor.point(control)):
        raise await actor.refusal(ref, control, point)
    return point["x"], point["y"]


async def move(actor: Actor, done: str, moves: Coroutine[Any, Any, None]) -> Reply:
    tab, waiter = actor.tab, EffectWaiter(actor.tab, actor.acting)
    for each in tab.places.values():  # also lifts the guard that holds a click to the control last aimed at
        await tab.call(each.frame, "begin", anywhere=True)
    actor.guard.action.deed = actor.guard.action.deed or done.rstrip(".").lower()
    actor.done = done
    await tab.guard(moves)
    return actor.report(await arrive(tab, waiter, await waiter.wait(patient=True)), done)


async def hover(actor: Actor, target: str) -> Reply:
    point = await place(actor, target)
    return await move(actor, f"Hovered over {target}.", actor.tab.page.mouse.move(*point, steps=2))


async def drag_between(mouse: Mouse, source: Point, goal: Point) -> None:
    await mouse.move(*source)
    await mouse.down()
    for point, steps in (((source[0] + 6, source[1] + 6), 2), (goal, _DRAG_STEPS), (goal, 1)):
        await mouse.move(*point, steps=steps)
        await asyncio.sleep(_DRAG_PAUSE)
    await mouse.up()


async def drag(actor: Actor, start: str, end: str) -> Reply:
    await place(actor, end)
    source, goal = await place(actor, start), await place(actor, end)
    if source != await place(actor, start):
        raise KitfoxError("Both ends of a drag must fit in the window. Nothing was done.")
    actor.guard.action.deed = f"drag from {start} to {end}"
    await actor.guard.ask_if_unholdable(has_begun=False)
    return await move(actor, f"Dragged from {start} to {end}.", drag_between(actor.tab.page.mouse, source, goal))


async def perform(actor: Actor, target: str, gesture: Gesture, to: str) -> Reply:
    if gesture == "drag" or to:
        if not to:
            raise KitfoxError("A drag needs the ref to drop on, as `to`.")
        return await drag(actor, (await actor.target(target))[0], (await actor.target(to))[0])
    if gesture == "click":
        return await actor.click(target)
    ref, control = await actor.target(target)
    if gesture == "hover":
        return await hover(actor, ref)
    return actor.report(await actor.press_on(ref, control, gesture), actor.done)
