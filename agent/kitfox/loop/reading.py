"""Starts the tasks that code can mostly do alone: researching, summarizing and collecting."""

from dataclasses import replace
from typing import TYPE_CHECKING

from kitfox.conversation.events import Plan
from kitfox.conversation.records import Answer
from kitfox.loop import lexical, planning, research
from kitfox.loop.collecting import collect, from_last_call

if TYPE_CHECKING:
    from kitfox.loop.turn import Turn


async def at_once(turn: "Turn") -> Answer | None:
    """What the kind of task calls for before the first choice."""
    context, goal, page = turn.context, turn.context.goal, turn.work.page
    if not page and context.stepper.state.former_url and goal.kind in ("change", "summarize", "collect"):
        await context.stepper.open(context.stepper.state.former_url)
        page = turn.work.page = await context.stepper.look()
    if page and goal.kind == "summarize":
        await context.stepper.act("summarize_tab")
        return from_last_call(turn)
    if page and goal.kind == "collect" and (context.schema is not None or len(page.records) > 2):
        return await collect(turn)
    may_be_question = goal.kind == "collect" and not (page or context.schema or lexical.urls(context.task, bare=True))
    if goal.kind != "answer" and not may_be_question:
        return None
    is_follow_up = bool(page and context.earlier and context.stepper.state.results)  # to a search
    # Planning has examples of its own, which are not worth reading for a simple question about the open page.
    if page and not is_follow_up and len(lexical.names(context.task)) < 2:
        return None
    lookups = await planning.plan(context, turn.language)
    if may_be_question and not lookups.operation:
        return None
    context.goal = goal = replace(goal, kind="answer")
    context.stepper.emit(Plan(goal.kind, goal.expected, lookups.questions))
    if is_follow_up:
        await research.search(turn, lookups.questions)
    if page and lookups.items:
        turn.library.add(page)
        await turn.scout(page)
    return await research.answer(turn, lookups) if not page or lookups.items else None
