"""The moves on a page's controls: press one, set one, or fill in a form."""

from dataclasses import replace
from typing import Any

from kitfox.loop import lexical
from kitfox.loop.context import Context
from kitfox.loop.moves import long_text, objections
from kitfox.loop.moves.effects import effect_of
from kitfox.loop.moves.locating import counterpart, locate
from kitfox.loop.page import Control
from kitfox.loop.trace import EDITS, Edit, Effect, Move, Step
from kitfox.tools.toolbox import Output
from kitfox_core.secret_store import PLACEHOLDER
from kitfox_core.text import shorten

_VERBS = {"click": "Clicked", "open": "Opened", "right": "Right-clicked", "double": "Double-clicked"}


def _text_for(context: Context, control: Control, value: str) -> str:
    """A password that the user did not spell out is the site's stored secret.

    A copy of a field's text, as far as a view had room for it, stands for all of that text.
    """
    start = " ".join(value.removesuffix("...").removesuffix("…").split())
    if control.value and value.endswith(("…", "...")) and " ".join(control.value.split()).startswith(start):
        return control.value
    kind = {"code": "totp:", "password": "secret:"}.get(control.type)
    stored = [name for name in context.stepper.state.secrets if kind and kind in name]
    if stored and not (PLACEHOLDER.search(value) or value in lexical.quotes(context.task)):
        return next((name for name in stored if lexical.holds(context.task, name.partition(":")[2])), stored[0])
    return lexical.as_written(value, context.task)


def shown(field: Move, value: str) -> str:
    return "…" if field.control and field.control.type == "password" else shorten(value, 80)


async def _set(context: Context, edit: Edit) -> Output | None:
    """None if the field holds the value already."""
    field, value, act = edit.field, edit.value, context.stepper.act
    control = field.control
    assert control
    if field.kind == "toggle":
        return None if value == control.shown else await act("click", ref=control.ref)
    if radio := next((part.control for part in field.parts if part.label == value), None):
        return None if radio.is_on else await act("click", ref=radio.ref)
    if field.kind == "upload":
        return await act("upload_file", ref=control.ref, path=value)
    if field.kind == "choose":
        return None if value == control.shown else await act("select_option", ref=control.ref, value=value)
    return None if value == control.value else await act("type_into", ref=control.ref, text=value)


async def _fill(context: Context, move: Move, wanted: list[tuple[Move, str]]) -> Effect:
    """Nothing is sent: pressing Save or Enter is a move of its own."""
    outputs, edits, told = list[Output](), list[Edit](), list[str]()
    for part, value in wanted:
        field = counterpart(part, context.page) if context.page else None  # an edit may redraw the form
        if not (field and field.control):
            told.append(f'"{part.label}" is no longer there.')
            continue
        edit = Edit(field, _text_for(context, field.control, value) if field.kind == "type" else value)
        if move.kind == "form" and value != field.control.shown and objections.is_made_up(context.trace, part, value):
            told.append(f'"{part.label}" was left as it is, since the task gives nothing for it.')
            continue
        output = await _set(context, edit)
        edits.append(edit)
        if output or move.kind != "form":
            verb = "Already set:" if not output else "Tried to set" if output.error else "Set"
            told.append(f'{verb} "{part.name}" to "{shown(field, edit.value)}".')
        outputs += [output] if output else []
        if output and (output.error or output.meta.keys() & {"navigated", "dropped", "dialog"}):
            break
        if output and part is not wanted[-1][0]:
            await context.look()
    if not outputs:
        return Effect(" ".join(told) or "No field was given a new value.", move.page, move.page, edits=tuple(edits))
    return await effect_of(context, move, " ".join(told), outputs, edits)


async def act(context: Context, move: Move, value: Any) -> Effect:
    control, call = move.control, context.stepper.act
    assert control
    if move.kind == "form":
        given = value if isinstance(value, dict) else {}
        return await _fill(context, move, [(it, given[it.name]) for it in move.parts if given.get(it.name)])
    if move.kind in EDITS and control.is_field:
        return await _fill(context, move, [(move, str(value))])
    if move.kind == "choose":
        output = await call("select_option", ref=control.ref, value=str(value))
        verb = "Tried" if output.error else "Chose"
        return await effect_of(context, move, f'{verb} "{value}" in the menu "{move.name}".', [output])
    if move.kind == "enter":
        return await effect_of(
            context, move, f'Pressed Enter in "{move.owner}".', [await call("press_key", key="Enter")]
        )
    if move.kind == "download":
        return await effect_of(context, move, f'Downloaded "{move.name}".', [await call("download", ref=control.ref)])
    gesture = {"gesture": move.kind} if move.kind in ("right", "double", "hover") else {}
    told = f'{_VERBS.get(move.kind, "Pointed at")} "{move.name if move.kind == "click" else move.owner}".'
    return await effect_of(context, move, told, [await call("click", ref=control.ref, **gesture)])


async def perform(context: Context, move: Move, value: Any) -> Step:
    if not (live := await locate(context, move)):
        return Step(move, value, Effect(f'"{move.name}" is no longer where it was.'))
    if isinstance(edit := long_text.whole(live, value), str):
        return Step(live, value, Effect(f"Not done: {edit}", objection=edit))
    live, value = edit
    if found := objections.to_move(context, live, value):
        told = f'Not done: [{live.control.ref if live.control else ""}] "{move.name}". {found.objection}'
        return Step(live, value, replace(found, told=told))
    return Step(replace(live, place=move.place), value, await act(context, live, value))
