"""Sets a scripted slider: by the arrow keys, which ARIA sliders must obey, and else by dragging."""

import math

from kitfox_core import numbers
from kitfox_core.errors import KitfoxError
from kitfox_servers.browser.actions import gestures, keyboard
from kitfox_servers.browser.actions.actor import Actor
from kitfox_servers.browser.actions.navigating import arrive
from kitfox_servers.browser.actions.waiting import EffectWaiter
from kitfox_servers.browser.page.snapshot import Control
from kitfox_servers.toolkit import Reply

_MOST_PRESSES = 60  # for a longer way, a drag comes first


async def set_slider(actor: Actor, ref: str, control: Control, text: str) -> Reply:
    tab, waiter = actor.tab, EffectWaiter(actor.tab, actor.acting)
    state = await actor.on(ref, control, "slider")
    wanted = float(number.value) if (number := numbers.in_cell(text.strip())) else math.nan
    if not state["least"] <= wanted <= state["most"]:
        raise KitfoxError(f"{ref} takes a number from {state['least']:g} to {state['most']:g}. Nothing was done.")

    await actor.ask_to_edit(control, f"{wanted:g}")

    async def value() -> float:
        await tab.call(actor.frame(control), "edited")  # lets the page draw
        return float((await actor.on(ref, control, "slider"))["value"])

    async def press(times: int) -> None:
        for _ in range(abs(times)):
            await keyboard.press(tab, "ArrowRight" if times > 0 else "ArrowLeft")

    now, step, actor.done = state["value"], 0.0, f"Moved {ref}."
    if now != wanted:
        await press(direction := 1 if wanted > now else -1)
        step, now = ((moved := await value()) - now) * direction, moved
    if now != wanted and (not step or abs((wanted - now) / step) > _MOST_PRESSES):
        x, y = await gestures.place(actor, ref)
        share, is_upright = (wanted - now) / (state["most"] - state["least"]), state["height"] > state["width"]
        goal = (x, y - share * state["height"]) if is_upright else (x + share * state["width"], y)
        await tab.call(actor.frame(control), "begin")
        await tab.guard(gestures.drag_between(tab.page.mouse, (x, y), goal))
        now = await value()
    if step and abs(left := round((wanted - now) / step)) <= 10 * _MOST_PRESSES:
        await press(left)
        now = await value()
    tab.effects.edited(control)
    actor.done = f"Set {ref} to {now:g}." + ("" if math.isclose(now, wanted) else f" It does not stop at {wanted:g}.")
    return actor.report(await arrive(tab, waiter, await waiter.wait(actor.frame(control))), actor.done)
