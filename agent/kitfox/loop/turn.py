"""The loop: plan, then observe, choose and perform, until there is proof or no more progress."""

from dataclasses import replace

from kitfox.conversation.events import Checklist, Plan
from kitfox.conversation.records import Answer, Call
from kitfox.loop import lexical, progress
from kitfox.loop.context import Context
from kitfox.loop.lists import collecting
from kitfox.loop.moves import endings
from kitfox.loop.moves.offering import Budget, Offerer
from kitfox.loop.moves.performing import perform
from kitfox.loop.observe.surveying import Survey
from kitfox.loop.policy import choosing, planning, transcript
from kitfox.loop.proof import report
from kitfox.loop.research import lookups
from kitfox_core.model import ModelError, PromptTooLong


async def _begin(context: Context) -> None:
    """Also after a correction, which keeps the steps so far and folds their views away."""
    trace, stepper = context.trace, context.stepper
    if not (context.is_on_given_page or trace.steps):
        named = [it for it in lexical.urls(trace.task) if it.rstrip("/") != stepper.state.url.rstrip("/")]
        if start := next((url for url in named if not context.library.has(url)), ""):
            await stepper.step(Call("open_tab", {"url": start}, given=True))
    await context.look()
    trace.plan, trace.folded = await planning.make_plan(context), len(trace.steps)
    if trace.plan and (context.page or trace.kinds != {"answer"}):  # research tells its own plan
        stepper.emit(Plan(trace.plan[0].kind, "; ".join(map(str, trace.plan))))
        stepper.emit(Checklist(report.checklist(trace)))
    await context.ranker.encoder()
    stepper.notify(context.ranker.notice)


async def _without_a_choice(context: Context) -> Answer | None:
    """The user has given a schema for this page, or there is a question and nothing but the web to answer it from."""
    if context.schema is not None and context.page:
        return found if isinstance(found := await collecting.collect(context, ""), Answer) else None
    if context.trace.kinds == {"answer"} and not (context.page or context.earlier or context.stepper.attachments):
        answer = await lookups.research(context)
        return None if answer and answer.outcome == "gave_up" and context.asker.is_native else answer
    return None


async def run(context: Context, budget: Budget) -> Answer:
    await _begin(context)
    if answer := await _without_a_choice(context):
        return answer
    trace, survey, limit = context.trace, Survey(context), context.settings.agent.max_steps
    offerer = Offerer(context, survey, budget)
    if context.page and trace.plan and not trace.steps:
        await survey.scout(context.page)
    for _ in range(limit):
        if await transcript.is_full(context, offerer.budget.view):
            trace.folded = len(trace.steps)
        try:
            choices = await choosing.choose(context, await offerer.offer())
        except PromptTooLong:
            if offerer.budget is not budget:
                raise
            trace.folded, offerer.budget = len(trace.steps), replace(budget, view=budget.view // 4)
            continue
        context.asker.heed_corrections()
        if choices is None:
            continue
        if not (choices or trace.steps):
            raise ModelError("The model gave no usable reply. Rephrase the task, or try another model with --model.")
        for choice in choices:
            url = context.stepper.state.url
            if isinstance(step := await perform(context, choice.move, choice.value), Answer):
                return step
            trace.steps.append(replace(step, shown=choice.shown, said=choice.said))
            survey.follow(step)
            if step.effect.writes and len(trace.plan) > 1:
                context.stepper.emit(Checklist(report.checklist(trace)))
            if step.effect.problem or step.effect.objection or context.stepper.state.url != url:
                break  # the later calls were meant for another page
        if not choices or progress.has_ended(trace):
            return endings.stop(context, progress.warning(trace))
    return endings.stop(context, f"The agent stopped at the limit of {limit} steps (agent.max_steps).")
