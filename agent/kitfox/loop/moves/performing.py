"""Carries out any move. It gives a step for the trace, or the answer that ends the task."""

from dataclasses import replace
from typing import Any

from kitfox.conversation.records import Answer
from kitfox.loop.context import Context
from kitfox.loop.lists import collecting
from kitfox.loop.moves import acting, calls, endings, for_each
from kitfox.loop.proof import report
from kitfox.loop.research import lookups
from kitfox.loop.trace import FOR_EACH, Effect, Move, Step
from kitfox_core import tokens

_ROWS_TOKENS = 200


async def _end(context: Context, move: Move, text: str) -> Answer | str:
    match move.kind:
        case "finish":
            return endings.unanswered(context.trace) or await endings.finish(context)
        case "answer":
            return await endings.give_answer(context, text)
        case "collect":
            return await endings.after_reading(context, await collecting.collect(context, text))
        case "summarize" if missing := endings.unseen(context):
            return missing
        case "summarize":
            await context.stepper.act("summarize_tab")
            summary = collecting.from_last_call(context)
            return await endings.after_reading(context, summary or context.stepper.state.last_error)
        case "research":
            found = await lookups.research(context)
            if found and found.outcome == "gave_up":
                return found.text
            return await endings.after_reading(context, found or "No page that was read answers it.")
        case "ask" if question := text or move.caption:
            return Answer(question, "unfinished", question=question)
        case "ask":
            return "Give the question."
        case "give up":
            return endings.stop(context, reason=text)
    return await endings.claim(context, text)


async def _look_at(context: Context, move: Move, page: str) -> Step:
    number = {"page": int(page)} if page.isdecimal() else {}
    output = await context.stepper.act("picture", **number)
    return Step(move, page, Effect(output.text, after=context.page, picture=output.image))


async def _for_each(context: Context, move: Move, having: str) -> Step | Answer:
    """A plan with nothing else in it ends here."""
    if reason := await for_each.for_each(context, having):
        return Step(move, having, Effect(f"Not done: {reason}", objection=reason))
    trace = context.trace
    if len(trace.plan) == 1 and not trace.rows_left and isinstance(answer := await endings.finish(context), Answer):
        return answer
    return Step(move, having, Effect(tokens.truncate(report.rows(trace), _ROWS_TOKENS), after=context.page))


async def perform(context: Context, move: Move, value: Any) -> Step | Answer:
    text = str(value or "").strip()
    if move.control:
        return await acting.perform(context, move, value)
    if move.kind == "call":
        more = value if isinstance(value, dict) else {"text": text} if text else {}
        return await calls.perform(context, replace(move, arguments=move.arguments | more))
    if move.kind == "search":
        found = await lookups.search(context, text)
        return Step(move, value, Effect(f'Searched for "{text}".', read=found))
    if move.kind == "screenshot":
        return await _look_at(context, move, text)
    if move.kind == "point":
        x, _, y = text.partition(",")
        point = {"tab_id": context.stepper.state.tab_id, "x": x, "y": y}
        return await calls.perform(context, Move.call("click_at", point))
    if move.kind == FOR_EACH:
        return await _for_each(context, move, text)
    if move.kind in ("note", "more"):
        return Step(move, value, Effect(f"Noted: {text}" if move.kind == "note" else "", after=context.page))
    if isinstance(result := await _end(context, move, text), Answer):
        return result
    return Step(move, value, Effect(f"Not accepted as done: {result}", objection=result))
