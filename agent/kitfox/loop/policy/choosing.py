"""Has the model pick its next move. Both ways of spelling one get the same trace, view and suggestions."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any

from kitfox.conversation.events import Notice
from kitfox.conversation.records import HIDDEN, Call
from kitfox.loop import repair
from kitfox.loop.asking import size_of
from kitfox.loop.context import Context
from kitfox.loop.moves.offering import Offer
from kitfox.loop.policy import prompts, replies, tool_list, transcript
from kitfox.loop.trace import Move
from kitfox_core.model import BadReply, Completion, Message, ModelError, ToolCall, ToolsRefused
from kitfox_core.text import shorten

_MARKUP = re.compile(r"<tool_call>|<function=|(```json\s*)?\[?\s*\{\s*\"(name|tool|function)\"")
_DENIES_TOOLS = re.compile(
    r"\b(can ?not|can['’]t|unable|not able|do not have|don['’]t have)\b[^.]{0,50}"
    r"\b(brows|internet|the web\b|real.?time|live (data|information)|websites)",
    re.I,
)
_TRIES, _MOST_CALLS = 3, 5


@dataclass(frozen=True)
class Choice:
    move: Move
    value: Any
    said: Message  # as later prompts have it
    shown: str = ""  # the request; none for the later calls of one reply


def _spelt(move: Move, name: object, value: Any) -> dict[str, Any]:
    """No password stays in the prompt."""
    hidden = {it.name for it in (move, *move.parts) if it.control and it.control.type == "password"}
    if isinstance(value, dict):
        value = {key: HIDDEN if key in hidden else it for key, it in value.items()}
    return {"choice": name} | ({} if value is None else {"value": HIDDEN if move.name in hidden else value})


def _choice(reply: Any, offer: Offer, is_call: bool) -> Choice | None:
    if not (isinstance(reply, dict) and (found := replies.read(reply, offer))):
        return None
    move, value = found
    spelt = _spelt(move, reply["choice"], value)
    call = ToolCall("choose", spelt) if is_call else None
    return Choice(move, value, Message("assistant", "" if call else json.dumps(spelt, ensure_ascii=False), call))


def _of_call(context: Context, call: ToolCall, offer: Offer) -> Choice:
    if call.name == tool_list.CHOOSE.name:
        if not (choice := _choice(call.arguments, offer, True)):
            raise repair.Unusable("choose takes the name of a listed move, and one of its values if it has any.")
        return choice
    if call.name in (own := tool_list.own_moves(context)) and isinstance(call.arguments, dict):
        call = ToolCall(call.name, {name: it for name, it in call.arguments.items() if name != "tab_id"})
    call = repair.mend(call, tool_list.callable_tools(context), context.stepper.state.tab_id)
    if call.name in own:
        move, spec = own[call.name]
        given = [str(call.arguments[name]) for name in spec.parameters["properties"] if name in call.arguments]
        return Choice(move, ",".join(given), Message("assistant", "", call))
    kept = context.stepper.without_passwords(Call(call.name, call.arguments))[0].arguments
    return Choice(Move.call(call.name, call.arguments), None, Message("assistant", "", ToolCall(call.name, kept)))


def _read(context: Context, reply: Completion, offer: Offer, seen: str) -> list[Choice]:
    """Raises Unusable with what to tell the model."""
    written = repair.recover(reply.text or reply.thinking, seen)
    prose = (reply.text[: markup.start()] if written and (markup := _MARKUP.search(reply.text)) else reply.text).strip()
    is_meant = "<tool_call>" in reply.text or "<function=" in reply.text or len(prose) < 200
    if calls := reply.calls or (written if is_meant else []):
        return [_of_call(context, call, offer) for call in list({repr(it): it for it in calls}.values())[:_MOST_CALLS]]
    if "<page>" in prose or (prose.startswith(("<tool_call>", "<function=")) and prose not in seen):
        raise repair.Unusable("Reply with one valid tool call, or with the answer.")
    if (denial := _DENIES_TOOLS.search(prose)) and denial[0].lower() not in seen.lower():
        raise repair.Unusable("You do have tools, and they work. Reply with one tool call.")
    found = next((_choice(value, offer, True) for value, _ in repair.json_objects(prose[:2000])), None)
    return [found or Choice(Move("claim", ""), prose, Message("assistant", prose))] if prose else []


async def _by_call(context: Context, offer: Offer) -> list[Choice]:
    asker, request = context.asker, transcript.request(context, offer)
    tools, advice, empty = tool_list.listed(context), "", 0
    for attempt in range(_TRIES):
        choices, shown = [], f"{request}\n{advice}".strip()
        messages = transcript.messages(context, shown)
        try:
            reply = await asker.call(messages, tools, attempt)
            seen = "\n".join(it.content for it in messages if it.role != "assistant")
            if choices := _read(context, reply, offer, seen):
                return [replace(choices[0], shown=shown), *choices[1:]]
            if (empty := empty + 1) > 1:
                cause = "thought without reaching an answer" if reply.thinking else "gave an empty reply"
                raise ModelError(f"The model {cause}, twice. Rephrase the task, or try another model with --model.")
            advice = prompts.AGAIN
        except BadReply as error:
            asker.emit(Notice(f"{error} Asking again."))
            advice = prompts.AGAIN
        except repair.Unusable as problem:
            advice = f"{prompts.AGAIN} {problem}"
        finally:
            if not (choices and choices[0].move.kind == "claim"):
                asker.draft("")
    return []


async def _by_schema(context: Context, offer: Offer) -> list[Choice]:
    request = transcript.request(context, offer)
    form = f'{prompts.AGAIN} Reply like {{"choice": "the name of a move", "value": "if it takes one"}}.'
    for attempt in range(_TRIES):
        shown = f"{request}\n{form}" if attempt else request
        messages = transcript.messages(context, shown)
        reply = await context.asker.json(messages, replies.schema(offer), 600, attempt, True)
        if choice := _choice(reply, offer, False):
            has_room = 2 * size_of(messages) < (await context.asker.model.info()).window
            context.asker.cached = [*messages, choice.said] if has_room else []
            return [replace(choice, shown=shown)]
        if lacking := next((it.name for it in offer.suggested if it.name == reply.get("choice")), ""):
            form = f'{prompts.AGAIN} "{lacking}" takes a value. Reply with its "choice" and its "value".'
        elif reply.get("choice"):
            form = f'{prompts.AGAIN} "{shorten(str(reply["choice"]), 60)}" cannot be chosen now. Choose another move.'
    return []


async def choose(context: Context, offer: Offer) -> list[Choice] | None:
    """Empty if the model gives nothing that can be used. None if it must be shown the page anew, for guided steps."""
    asker, trace = context.asker, context.trace
    asker.draft("")  # a claim that still stands here was not accepted
    if not asker.is_native:
        return await _by_schema(context, offer)
    claims = [step.move.kind == "claim" for step in trace.steps[-2:]]
    try:
        if claims == [True, True] and not trace.written:
            reason = "The model's replies have no proof."
        elif choices := await _by_call(context, offer):
            return choices
        else:
            reason = "The model's tool calls are unreliable."
    except ToolsRefused as error:
        reason = str(error)
    asker.is_native, trace.folded = False, len(trace.steps)
    asker.emit(Notice(f"{reason} Going on in guided steps."))
    return None
