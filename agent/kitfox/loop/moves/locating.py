"""Finds a chosen move on the live page: it may have been seen elsewhere on the site, or before a redraw."""

from dataclasses import replace

from kitfox.loop.context import Context
from kitfox.loop.observe import candidates
from kitfox.loop.page import Control, Page
from kitfox.loop.place import Place
from kitfox.loop.trace import Effect, Move, Step


def counterpart(move: Move, page: Page) -> Move | None:
    """A control with a new ref is the same only if the words beside it are."""
    assert move.control and move.page
    control = page.find_control(move.control, move.page)
    if not control or not (
        move.place or move.row or control.ref == move.control.ref or control.caption == move.control.caption
    ):
        return None
    now = candidates.of_control(control, page)
    if move.kind == "form":
        return replace(move, control=control, page=page, place=None)
    return replace(move, control=control, page=page, row=now.row, parts=now.parts, values=now.values)


def by_ref(context: Context, ref: str) -> Move | None:
    """A ref that was shown before the page drew itself anew stands for the control that it was then."""
    now = context.page
    for page in [now, *(step.effect.before for step in reversed(context.trace.steps))] if now else []:
        if now and page and ref in page.by_ref and (page.document, page.url) == (now.document, now.url):
            return candidates.of_control(page.by_ref[ref], page, context.trace.subject)
    return None


async def go_to(context: Context, place: Place) -> Page | None:
    stepper = context.stepper

    async def click(control: Control) -> Page | None:
        return None if (await stepper.act("click", ref=control.ref)).error else await context.look()

    async def load(url: str) -> Page | None:
        return None if (await stepper.open(url)).error else await context.look()

    return await place.go(context.page, click, load)


async def locate(context: Context, move: Move) -> Move | None:
    """Goes to the move's place first, if it has one."""
    start = context.page
    if not move.place:
        page = await context.look()
    else:
        page = await go_to(context, move.place)
        context.trace.steps.append(
            Step(Move("go", move.where, place=move.place), None, Effect("", start, page, has_moved=True))
        )
        move.place.page = page or move.place.page
    return counterpart(move, page) if page else None
