"""Has the model pick its next move. Both ways of spelling one get the same trace, view and suggestions."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any

from kitfox.conversation.events import Notice
from kitfox.conversation.records import HIDDEN, Call
from kitfox.loop import repair, schemas
from kitfox.loop.asking import size_of
from kitfox.loop.context import Context
from kitfox.loop.moves import ways
from kitfox.loop.moves.for_each import HAVING
from kitfox.loop.moves.offering import Offer
from kitfox.loop.policy import prompts, replies, transcript
from kitfox.loop.trace import FOR_EACH, Move
from kitfox_core.model import BadReply, Completion, Message, ModelError, ToolCall, ToolSpec, ToolsRefused

_TEXT = {"type": "string"}
_CHOOSE = ToolSpec(
    "choose",
    "Make a listed move, by its name. Or: more (value: words to look for in the whole site, or empty for the "
    "lines left out), collect (value: the columns of a list to read from all its pages), search (value), research.",
    {"type": "object", "properties": {"choice": _TEXT, "value": _TEXT}, "required": ["choice"]},
)
_NUMBER = {"type": "number"}
_CLICK_AT = ToolSpec(
    "click_at", "Click a point of the picture. x and y run from 0 to 1.", schemas.form(x=_NUMBER, y=_NUMBER)
)
_SCREENSHOT = ToolSpec(
    "screenshot",
    "See the page with its refs drawn on it, or a page of a PDF.",
    {"type": "object", "properties": {"page": {"type": "integer"}}},
)
_UPLOAD = ToolSpec(
    "upload_file",
    "Give an attached file, by its name, to a file field or its button.",
    schemas.form(tab_id=_TEXT, ref=_TEXT, path=_TEXT),
)
_FOR_EACH = ToolSpec(
    "for_each",
    f"After you have done one row of a list, do the same for all others that fit, on all pages. having: {HAVING}.",
    {"type": "object", "properties": {"having": _TEXT}},
)
_OWN = {
    "for_each": (Move(FOR_EACH, "for_each"), _FOR_EACH),
    "ask_user": (ways.ASK, ToolSpec("ask_user", "Ask for what only the user knows.", schemas.form(question=_TEXT))),
    "note": (ways.NOTE, ToolSpec("note", "Keep a fact for later in a long task.", schemas.form(text=_TEXT))),
    "give_up": (ways.GIVE_UP, ToolSpec("give_up", "End a task that cannot be done.", schemas.form(reason=_TEXT))),
}
# The agent always works in a tab, so these would cost tokens and add nothing. A call to one still works.
_UNLISTED = {"fetch_snippet", "fetch_urls", "fetch_structure", "extract", "summarize", "list_tabs", "close_all_tabs"}
_MARKUP = re.compile(r"<tool_call>|<function=|(```json\s*)?\[?\s*\{\s*\"(name|tool|function)\"")
_DENIES_TOOLS = re.compile(
    r"\b(can ?not|can['’]t|unable|not able|do not have|don['’]t have)\b[^.]{0,50}"
    r"\b(brows|internet|the web\b|real.?time|live (data|information)|websites)",
    re.I,
)
_NAME_A_TAB = ("read_tab", "close_tab")  # the others work in the tab in use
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


def _own(context: Context) -> dict[str, tuple[Move, ToolSpec]]:
    """The moves that are the loop's, and no server's."""
    seeing = {"screenshot": (ways.SCREENSHOT, _SCREENSHOT), "click_at": (ways.POINT, _CLICK_AT)}
    return _OWN | (seeing if context.can_see else {})


def _tools(context: Context) -> dict[str, ToolSpec]:
    uploading = {"upload_file": _UPLOAD} if context.stepper.attachments else {}
    return uploading | context.stepper.toolbox.tools | {name: spec for name, (_, spec) in _own(context).items()}


def _of_call(context: Context, call: ToolCall, offer: Offer) -> Choice:
    if call.name == _CHOOSE.name:
        if not (choice := _choice(call.arguments, offer, True)):
            raise repair.Unusable("choose takes the name of a listed move, and one of its values if it has any.")
        return choice
    if call.name in (own := _own(context)) and isinstance(call.arguments, dict):
        call = ToolCall(call.name, {name: it for name, it in call.arguments.items() if name != "tab_id"})
    call = repair.mend(call, _tools(context), context.stepper.state.tab_id)
    if call.name in own:
        move, spec = own[call.name]
        given = [str(call.arguments[name]) for name in spec.parameters["properties"] if name in call.arguments]
        return Choice(move, ",".join(given), Message("assistant", "", call))
    kept = context.stepper.without_passwords(Call(call.name, call.arguments))[0].arguments
    move = Move("call", call.name, tool=call.name, arguments=call.arguments)
    return Choice(move, None, Message("assistant", "", ToolCall(call.name, kept)))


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


def _listed(tool: ToolSpec) -> ToolSpec:
    required = [name for name in tool.parameters.get("required", []) if name != "tab_id"]
    given = tool.parameters.get("properties", {})
    properties = {name: it for name, it in given.items() if name != "tab_id" or tool.name in _NAME_A_TAB}
    return replace(tool, parameters={**tool.parameters, "properties": properties, "required": required})


async def _by_call(context: Context, offer: Offer) -> list[Choice]:
    asker, request = context.asker, transcript.request(context, offer)
    # Beside a page to work on, a small model would search the web at once. It can still choose to.
    unlisted = _UNLISTED | ({"search"} if context.is_on_given_page else set())
    others = context.stepper.toolbox.others
    listed = [it if name in others else _listed(it) for name, it in _tools(context).items() if name not in unlisted]
    tools, advice, empty = [_CHOOSE, *listed], "", 0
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
