"""Makes stored actions again, with no model."""

from dataclasses import replace

from kitfox.loop.context import Context
from kitfox.loop.moves import acting, calls
from kitfox.loop.moves.locating import go_to
from kitfox.loop.observe import candidates
from kitfox.loop.page import Page, Record, steady
from kitfox.loop.place import Place
from kitfox.loop.routes import Action, Route
from kitfox.loop.trace import Move, Step


class Stuck(Exception):
    """An action cannot be made as it was. The message says why."""


def _purpose(move: Move) -> object:
    """What is the same for a control's counterparts in other rows, whose labels may name their row."""
    assert move.row and move.control
    if move.kind in ("open", "choose"):
        return move.kind, frozenset(move.values)
    others = steady(" ".join(cell for cell in move.row.cells if cell != move.control.label)).split()
    return move.kind, [word for word in steady(move.label).split() if word not in others]


def _in_row(wanted: Move, row: Record, page: Page) -> Move | None:
    assert wanted.row and wanted.page
    own, found = (
        [it for control in record.controls if _purpose(it := candidates.of_control(control, home)) == _purpose(wanted)]
        for record, home in ((wanted.row, wanted.page), (row, page))
    )
    return found[[it.control for it in own].index(wanted.control)] if len(found) == len(own) else None


def find(action: Action, page: Page | None, row: Record | None = None) -> Move:
    """The action's control on this page, as a move. It is sought in `row`, or else in the one that it was in."""
    home = Page("", "", action.excerpt)
    wanted, found = candidates.of_control(home.by_ref[action.ref], home), None
    if page and wanted.row:
        if not (row := row or page.row_with(action.row)):
            raise Stuck(f'The row "{action.row or wanted.owner}" is not in the list.')
        found = _in_row(wanted, row, page)
    elif page and (control := page.find_control(home.by_ref[action.ref], home)):
        found = candidates.of_control(control, page)
    if not found:
        raise Stuck(f'There is no "{wanted.label}".')
    return found


async def make(context: Context, action: Action, row: Record | None = None) -> Step:
    """The step may have failed. If its control is not there, none is made."""
    tab = {"tab_id": context.stepper.state.tab_id}
    if not action.ref:
        tool, arguments = ("press_key", {"key": "Enter"}) if action.kind == "enter" else (action.tool, action.arguments)
        text = {"text": action.value} if action.value else {}
        return await calls.perform(context, Move.call(tool, arguments | text | tab))
    move = find(action, context.page, row)
    move = move if action.value is not None else replace(move, kind=action.kind)
    return Step(move, action.value, await acting.act(context, move, action.value))


async def follow(context: Context, route: Route) -> Page:
    """Loads the page anew, so that it shows what the site has stored."""
    stepper, before = context.stepper, context.page
    if stepper.state.dialog:
        await stepper.act("answer_dialog", accept=False)
    await stepper.wait_for_writes()
    await stepper.open(route.start or route.url)
    page = await context.look()
    if not stepper.state.last_error and page and before and page.document == before.document:
        await stepper.act("navigate", url="reload")  # the address differed only after its #
        page = await context.look()
    if page and route.hops and not stepper.state.last_error:
        page = await go_to(context, Place(route.start, route.hops, page))
    for action in route.actions if page and not stepper.state.last_error else ():
        if problem := (await make(context, action)).effect.problem:
            raise Stuck(problem)
    if stepper.state.last_error or not (page and context.page):
        raise Stuck(stepper.state.last_error or f"The way to {route.url} is gone.")
    return context.page
