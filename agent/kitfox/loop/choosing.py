"""Has the model pick a move. Both ways of spelling one get the same page and the same menu."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from kitfox.conversation.events import Notice
from kitfox.conversation.records import Call
from kitfox.loop import lexical, prompts, repair, target
from kitfox.loop.context import Context
from kitfox.loop.options import Option
from kitfox.loop.state import REF
from kitfox.loop.work import Work
from kitfox_core.model import BadReply, Completion, ModelError, ToolSpec, ToolsRefused
from kitfox_core.terms import plain

_CHOOSE = ToolSpec(
    "choose",
    "Take one of the options, by its name.",
    {
        "type": "object",
        "properties": {"choice": {"type": "string"}, "value": {"type": "string"}},
        "required": ["choice"],
    },
)
# The agent always works in a tab, so these would cost tokens and add nothing. A call to one still works.
_UNLISTED = {"fetch_snippet", "fetch_urls", "fetch_structure", "extract", "summarize", "list_tabs", "close_all_tabs"}
_MARKUP = re.compile(r"<tool_call>|<function=|(```json\s*)?\[?\s*\{\s*\"(name|tool|function)\"")
_DENIES_TOOLS = re.compile(
    r"\b(can ?not|can['’]t|unable|not able|do not have|don['’]t have)\b[^.]{0,50}"
    r"\b(brows|internet|the web\b|real.?time|live (data|information)|websites)",
    re.I,
)
_TRIES, _MOST_CALLS = 3, 5
_CLEAR_ROW, _CLEAR_LEAD, _WHOLE_THING = 0.6, 0.2, 0.65


@dataclass(frozen=True)
class Picked:
    option: Option
    value: Any = None


@dataclass(frozen=True)
class Said:
    """Prose in place of a call: an answer, or a claim that the task is done."""

    text: str


Move = Picked | Said | list[Call]


def _nearest(said: object, names: Sequence[str]) -> str | None:
    """A server may ignore the schema, and a call has none."""
    text = str(said).strip()
    for same in (
        [name for name in names if name == text],
        [name for name in names if plain(name) == plain(re.sub(r"^\[e\d+\]", "", text)) != ""],
        [name for name in names if text.startswith(f"{name} (")],
        difflib.get_close_matches(text, names, 2, 0.85),
    ):
        if len(same) == 1:
            return same[0]
    return None


def picked(reply: dict[str, Any], options: Sequence[Option]) -> Picked | None:
    if options[-1].kind == "none" and str(reply.get("helps")).lower() in ("no", "false"):
        return Picked(options[-1], reply.get("choice"))
    refs = {it.control.ref: it.name for it in options if it.control and not it.place and it.kind != "form"}
    said = str(reply.get("choice"))
    if (name := refs.get(said.strip("[] ")) or _nearest(said, [option.name for option in options])) is None:
        return None
    option, value = next(it for it in options if it.name == name), reply.get("value")
    if value and option.kind == "click" and option.control and option.control.submits:  # the value is its field's
        form = option.control.form
        fields = [it for it in options if it.control and it.control.is_field and it.control.form == form]
        is_empty = len(fields) == 1 and fields[0].kind == "type" and fields[0].control and not fields[0].control.shown
        option = fields[0] if is_empty else option
    if option.schema and option.schema.get("type") == "object" and isinstance(value, str):
        value = next(repair.json_objects(value), (None,))[0]
    if option.values:
        value = _nearest(
            {True: "on", False: "off"}.get(value, value) if isinstance(value, bool) else value, option.values
        )
    return None if option.value_schema and value is None else Picked(option, value)


def _schema(options: Sequence[Option]) -> dict[str, Any]:
    forms = []
    for option in (it for it in options if it.kind != "none"):
        value = {"value": option.value_schema} if option.value_schema else {}
        forms.append(prompts.form(choice={"const": option.name}, **value, helps=prompts.YES_OR_NO))
    return {"anyOf": forms}


def _listed(tool: ToolSpec) -> ToolSpec:
    required = [name for name in tool.parameters.get("required", []) if name != "tab_id"]
    return replace(tool, parameters={**tool.parameters, "required": required})


def _read(context: Context, reply: Completion, options: Sequence[Option], prompt: str) -> Move | None:
    """Raises Unusable with what to tell the model."""
    written = repair.recover(reply.text or reply.thinking, prompt)
    prose = (reply.text[: markup.start()] if written and (markup := _MARKUP.search(reply.text)) else reply.text).strip()
    calls = reply.calls or (
        written if "<tool_call>" in reply.text or "<function=" in reply.text or len(prose) < 200 else []
    )
    if not calls:
        if prose.startswith(("<tool_call>", "<function=")) and prose not in prompt:
            raise repair.Unusable("Reply with one valid tool call, or with the answer.")
        if (denial := _DENIES_TOOLS.search(prose)) and denial[0].lower() not in prompt.lower():
            raise repair.Unusable("You do have tools, and they work. Reply with one tool call.")
        found = next((picked(value, options) for value, _ in repair.json_objects(prose[:2000])), None)
        return found or (Said(prose) if prose else None)
    if calls[0].name == _CHOOSE.name:
        if not (isinstance(calls[0].arguments, dict) and (found := picked(calls[0].arguments, options))):
            raise repair.Unusable("choose takes the name of an option, and one of its values if it has any.")
        return found
    tools, mended = context.stepper.toolbox.tools, list[Call]()
    for call in (repair.mend(call, tools, context.stepper.state.tab_id) for call in calls[:_MOST_CALLS]):
        mended += [Call(call.name, call.arguments)] * (Call(call.name, call.arguments) not in mended)
    return mended


async def _by_call(context: Context, options: Sequence[Option], prompt: str) -> Move | None:
    # Given a page to work on, a small model would still search the web. The menu offers that when it is called for.
    listed = [
        it for it in context.stepper.toolbox.tools.items() if not (context.is_on_given_page and it[0] == "search")
    ]
    tools, advice, empty = [_CHOOSE, *(_listed(tool) for name, tool in listed if name not in _UNLISTED)], "", 0
    for attempt in range(_TRIES):
        move = None
        try:
            reply = await context.asker.call(f"{prompt}\n{advice}".strip(), tools, attempt)
            if move := _read(context, reply, options, prompt):
                return move
            if (empty := empty + 1) > 1:
                cause = "thought without reaching an answer" if reply.thinking else "gave an empty reply"
                raise ModelError(f"The model {cause}, twice. Rephrase the task, or try another model with --model.")
            advice = prompts.AGAIN
        except BadReply as error:
            context.asker.emit(Notice(f"{error} Asking again."))
            advice = prompts.AGAIN
        except repair.Unusable as problem:
            advice = f"{prompts.AGAIN} {problem}"
        finally:
            if not isinstance(move, Said):
                context.asker.draft("")
    return None


def forced_move(context: Context, work: Work, options: Sequence[Option], by_call: bool) -> Picked | None:
    """The model is not asked where there is one option, or one row that has all that the task says of its thing.

    Picking a row changes nothing. A model that writes calls is always asked, since it has more than the menu.
    """
    if by_call and context.asker.is_native:
        return None
    if len(options) == 1:
        return Picked(options[0])
    first, second = options[:2]
    is_clear = first.kind == "row" and first.score > max(_CLEAR_ROW, second.score + _CLEAR_LEAD)
    thing, text = context.goal.thing, f"{first.words} {first.where}"
    sort = lexical.without(thing, " ".join(lexical.names(context.task)))  # a person's row is not their comment
    is_whole = lexical.overlap(thing, text) >= _WHOLE_THING and (lexical.overlap(sort, text) or not lexical.terms(sort))
    is_ready = context.goal.kind == "change" and not work.has_had_focus
    return Picked(first) if is_ready and is_clear and is_whole and not target.doubt(context, first, work) else None


async def choose(
    context: Context, options: Sequence[Option], page: str, done: Sequence[str], by_call: bool
) -> Move | None:
    """None if the model gives nothing that can be used."""
    asker, url = context.asker, context.stepper.state.url
    asker.draft("")  # a claim that still stands here was not accepted
    notes = [context.notes, *(skill.notes for skill in context.skills if skill.covers(url))]
    notes = list(dict.fromkeys(note for note in notes if note and (note == context.notes or note not in context.notes)))
    lead = context.stepper.toolbox.vault.masker.text("\n".join(filter(None, [*notes, context.earlier])))

    def prompt(with_refs: bool) -> str:
        said = f"{context.task} {context.goal.value}"
        lines = [option.line(said, with_refs) for option in options if with_refs or option.kind != "none"]
        return prompts.choosing(context.task, lines, done, page if with_refs else REF.sub("", page), lead, with_refs)

    if by_call and asker.is_native:
        try:
            if move := await _by_call(context, options, prompt(with_refs=True)):
                return move
            reason = "The model's tool calls are unreliable."
        except ToolsRefused as error:
            reason = str(error)
        asker.is_native = False
        asker.emit(Notice(f"{reason} Going on in guided steps."))
    if len(options) == 1:
        return Picked(options[0])
    for advice in ("", f"\n{prompts.AGAIN} Copy the name of one option."):
        reply = await asker.json(prompt(with_refs=False) + advice, _schema(options), 600, may_think=True)
        if (move := picked(reply, options)) or not reply:
            return move
    return None
