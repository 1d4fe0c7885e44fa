"""The move of calling a tool by its name. It meets the same objections as a suggested move, and is proved alike."""

from dataclasses import replace
from typing import Any

from kitfox.conversation.records import Call
from kitfox.loop.context import Context
from kitfox.loop.moves import objections
from kitfox.loop.moves.effects import effect_of
from kitfox.loop.moves.locating import by_ref, counterpart
from kitfox.loop.trace import EDITS, Edit, Effect, Move, Step
from kitfox.tools.toolbox import ACTIONS, Output
from kitfox_core.text import shorten

_TRAVEL = ("open_tab", "navigate", "scroll", "close_tab")


def _move_at(context: Context, call: Call, ref: object) -> Move | None:
    state, page = context.stepper.state, context.page
    if not page or call.arguments.get("tab_id") != state.tab_id:
        return None
    control = state.field_named(call, str(ref))
    move = by_ref(context, control.ref if control else str(ref).strip("[]@ "))
    return move if not move or move.page is page else counterpart(move, page)


def _edits(context: Context, call: Call, target: Move | None) -> list[Edit]:
    fields: Any = call.arguments.get("fields")
    if isinstance(fields, dict):
        found = ((_move_at(context, call, name), value) for name, value in fields.items())
        return [Edit(field, str(value)) for field, value in found if field]
    if not (target and target.control and target.control.is_field and target.kind in EDITS):
        return []
    value = next((call.arguments[it] for it in ("text", "value", "path") if it in call.arguments), None)
    if value is None and target.control.role in ("checkbox", "switch", "radio"):
        value = target.control.label if target.parts else "off" if target.control.is_on else "on"
    return [] if value is None else [Edit(target, str(value))]


def _remember(context: Context, call: Call, text: str) -> None:
    """What a tool has read can back an answer."""
    state, page = context.stepper.state, context.page
    is_elsewhere = call.tool in ("search", *context.stepper.toolbox.others)
    source = "" if is_elsewhere else call.arguments.get("url", state.url)
    seen_from = page.seen_from if page and call.arguments.get("tab_id") == state.tab_id else ""
    context.library.add_text(text, source, state.title if source == state.url else "", call.tool, seen_from)


async def perform(context: Context, move: Move) -> Step:
    call, aimed, value, edits = _aimed(context, move)
    checked = [(aimed, value)] if aimed.control else [(edit.field, edit.value) for edit in edits]
    for part, given in checked:
        if part.control and (found := objections.to_move(context, part, given, only_questions=not aimed.control)):
            told = f'"{part.name}" was not done. {found.objection} Call it again only if it is right.'
            return Step(part, given, replace(found, told=told))
    return await _step(context, aimed, value, edits, await context.stepper.step(call))


async def perform_saved(context: Context, call: Call) -> tuple[Step, Output]:
    """The user has chosen this call, so nothing is objected to it."""
    call, aimed, value, edits = _aimed(context, Move.call(call.tool, call.arguments))
    output = await context.stepper.step(call)
    return await _step(context, aimed, value, edits, output), output


def _aimed(context: Context, move: Move) -> tuple[Call, Move, Any, list[Edit]]:
    """The call with its control's present ref, the move on that control, its value, and the fields that it sets."""
    call = Call(move.tool, move.arguments)
    target = _move_at(context, call, call.arguments["ref"]) if "ref" in call.arguments else None
    edits = _edits(context, call, target)
    if not (target and target.control):
        return call, move, None, edits
    if context.stepper.state.control(call) is None:
        call = Call(call.tool, call.arguments | {"ref": target.control.ref})
    value = edits[0].value if edits else call.arguments.get("value")
    return call, replace(target, tool=call.tool, arguments=call.arguments), value, edits


async def _step(context: Context, move: Move, value: Any, edits: list[Edit], output: Output) -> Step:
    stepper, call = context.stepper, Call(move.tool, move.arguments)
    saved = next(it for it in reversed(stepper.conversation.records) if isinstance(it, Call))
    where = f' in "{move.owner}"' if move.row else ""
    told = f"{saved.label[:1].upper()}{saved.label[1:]}{where}."
    if call.tool in stepper.toolbox.asks_first and not output.error:
        _remember(context, call, output.text)
        said = (shorten(output.text, 200),)
        return Step(move, value, Effect(told, has_acted=True, writes=(call.tool,), messages=said, read=output.text))
    if (
        "changed" in output.meta
        or call.tool in _TRAVEL
        or (output.error and call.tool in (*ACTIONS, "interact", "upload_file", "download", "click_at"))
    ):
        effect = await effect_of(context, move, told, [output], edits, call.tool in _TRAVEL)
        return Step(move, value, replace(effect, read=output.text) if output.error and "\n" in output.text else effect)
    if not output.error and call.tool != "read_tab":
        _remember(context, call, output.text)
    await context.look()
    return Step(move, value, Effect(f"{told} It failed." if output.error else told, read=output.text))
