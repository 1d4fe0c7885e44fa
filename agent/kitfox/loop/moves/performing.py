"""Carries out any move. It gives a step for the trace, or the answer that ends the task."""

from dataclasses import replace
from typing import Any

from kitfox.conversation.records import Answer
from kitfox.loop.context import Context
from kitfox.loop.lists import collecting
from kitfox.loop.moves import acting, calls, endings
from kitfox.loop.research import lookups
from kitfox.loop.trace import Effect, Move, Step


async def _end(context: Context, move: Move, text: str) -> Answer | str:
    match move.kind:
        case "finish" if endings.owes_answer(context.trace):
            return "The task asks a question. Give the answer."
        case "finish":
            return await endings.finish(context)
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
        case "ask":
            return Answer(text, "unfinished", question=text)
        case "give up":
            return endings.stop(context, reason=text)
    return await endings.claim(context, text)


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
    if move.kind in ("note", "more"):
        return Step(move, value, Effect(f"Noted: {text}" if move.kind == "note" else "", after=context.page))
    if isinstance(result := await _end(context, move, text), Answer):
        return result
    return Step(move, value, Effect(f"Not accepted as done: {result}", objection=result))
