"""The moves that end a task. Each gathers evidence, which never acts, and has it judged."""

from dataclasses import replace

from kitfox.conversation.records import Answer
from kitfox.loop import lexical
from kitfox.loop.context import Context
from kitfox.loop.lists import collecting
from kitfox.loop.moves.effects import effect_of
from kitfox.loop.observe.scouting import scout_tab
from kitfox.loop.page import Page
from kitfox.loop.place import Place
from kitfox.loop.proof import answer, change, coverage, report, rows
from kitfox.loop.proof.change import Evidence, Verdict
from kitfox.loop.research import lookups
from kitfox.loop.trace import Move, Step, Trace

_TWINS_NAMED = 5


def evidence(context: Context) -> Evidence:
    state = context.stepper.state
    return Evidence(context.page, bool(state.dialog), state.keeps_state)


def _verdict(context: Context, evidence: Evidence) -> Verdict:
    """What happened decides what must be proved."""
    trace = context.trace
    if trace.kinds == {"open"} and not (trace.written or trace.unsent):
        return change.of_arrival(trace, evidence, context.stepper.state.last_error)
    return change.of_change(trace, evidence)


def could_finish(context: Context) -> bool:
    kinds = context.trace.kinds
    return bool(not kinds or kinds & {"change", "open"}) and bool(_verdict(context, evidence(context)).proof)


def unanswered(trace: Trace) -> str:
    """A question of the plan, which no write settles: a form that looks something up is sent like any other.

    The plan may have taken a change for a question, so one try at an answer will do, or a write with its words.
    """
    if any(step.move.kind in ("answer", "claim") for step in trace.steps):
        return ""
    if trace.kinds == {"answer"}:
        return "The task asks a question. Give the answer."
    steps = (it for it in coverage.open_steps(trace, ("change", "answer")) if it.kind == "answer")
    return next((f"Still to do: {step}." for step in steps), "")


def unseen(context: Context) -> str:
    """What speaks against an answer or a summary: no page has had the names or numbers of the plan's things.

    A summary has no proof of its subject, so it is refused for that, but only once.
    """
    trace = context.trace
    if any(step.move.kind == "summarize" for step in trace.steps):
        return ""
    read = [f"{it.title} {it.whole} {it.url}" for it in context.library.passages()]
    seen = " ".join([*read, trace.lead, *(step.effect.told for step in trace.made)])
    things = " ".join(step.thing for step in trace.plan)
    names = [it for it in coverage.missing_names(trace, seen) if lexical.has_all(it, things)]
    return f"No page that was read mentions {', '.join(names[:3])}." if names else ""


def is_in_form(context: Context) -> bool:
    """An edit waits to be sent, so nothing that is read could end the task now."""
    return bool(context.trace.unsent and change.failure(context.trace, evidence(context)))


async def await_late_writes(context: Context, trace: Trace) -> None:
    if trace.actions and (output := await context.stepper.wait_for_writes()):
        move = Move("wait", "")
        trace.steps.append(Step(move, None, await effect_of(context, move, "", [output])))


async def _reload(context: Context) -> Page | None:
    """Load the changed page anew, apart from the tab that may only pretend."""
    step = change.step_to_check(context.trace)
    if not (step and (before := step.effect.before) and context.settings.agent.scout_seconds):
        return None
    async with scout_tab(context) as tab:
        fresh = await tab.go(step.move.place or Place(before.url, (), before)) if tab else None
    return fresh if fresh and fresh.url == before.url else None


async def finish(context: Context, said: str = "") -> Answer | str:
    """The answer, or what is missing."""
    await await_late_writes(context, context.trace)
    await context.look()
    seen, state, trace = evidence(context), context.stepper.state, context.trace
    if (verdict := _verdict(context, seen)).proof and (fresh := await _reload(context)):
        verdict = _verdict(context, replace(seen, reloaded=fresh))
    if not verdict.proof:
        return verdict.missing
    is_own = said and not answer.invents(context.task, said, context.library.passages())
    told = f'"{state.title or state.url}" is open.' if verdict.proof["kind"] == "reach" else report.summary(trace)
    left = ", ".join(f'"{it.row}"' for it in rows.twins_left(trace)[:_TWINS_NAMED])
    warnings = [f"Other rows have the task's words too, and were left as they are: {left}."] if left else []
    return Answer(said if is_own and not trace.rows else told, "done", state.sources, warnings, proof=verdict.proof)


async def after_reading(context: Context, result: Answer | str) -> Answer | str:
    """What was read ends a task only if nothing else is open: a change that the plan has, or an action that failed."""
    if isinstance(result, str):
        return result
    await await_late_writes(context, context.trace)
    if "change" in context.trace.kinds:
        return missing if isinstance(missing := await finish(context), str) else result
    page = context.page if result.data is not None and context.schema is None else None
    if page and (column := coverage.column_left_out(context.trace, page, result.text[:2000])):
        return f'The task names "{column}", and nothing was done with it.'
    return change.failure(context.trace, evidence(context)) or result


def _has_seen_picture(trace: Trace) -> bool:
    return not trace.actions and any(step.effect.picture for step in trace.steps)


async def give_answer(context: Context, text: str) -> Answer | str:
    known = context.stepper.state.known_urls
    claims = answer.prove(context.trace, text, context.library.passages(), known)
    if isinstance(claims, str) and context.trace.kinds <= {"answer", "summarize"} and _has_seen_picture(context.trace):
        warning = "The model read this from a picture, which kitfox cannot check."
        return Answer(text, "unfinished", context.stepper.state.sources, [warning])
    result = await after_reading(context, claims if isinstance(claims, str) else answer.cite(claims))
    if isinstance(result, Answer) and not isinstance(claims, str):
        await lookups.show_source(context, claims[0].passages[0])
    return result


async def claim(context: Context, text: str) -> Answer | str:
    """Prose in place of a call is an answer, or says that the task is done."""
    trace = context.trace
    if found := await collecting.after_claim(context):
        return await after_reading(context, found)
    if trace.kinds and not trace.kinds & {"answer", "collect", "summarize"}:
        return await finish(context, text)
    if isinstance(result := await give_answer(context, text), Answer) or not trace.actions:
        return result
    if answer.invents(trace.task, text, context.library.passages()):
        return result
    if "change" in trace.kinds or not trace.kinds or any(it.move.kind == "claim" for it in trace.steps):
        return await finish(context, text)
    return (
        f"{result} If the task was to change something and you have, say so again. If it cannot be done, call give_up."
    )


def stop(context: Context, warning: str = "", reason: str = "") -> Answer:
    """An end without proof. It says what has been changed so far."""
    trace, warnings = context.trace, [warning] if warning else []
    refused = [step for step in trace.steps if step.effect.objection and not step.move.control]
    missing = refused[-1].effect.objection if refused else context.stepper.state.last_error
    said = next((str(step.value) for step in reversed(refused) if step.move.kind == "claim"), "")
    if trace.written or (trace.actions and (trace.unsent or "answer" not in trace.kinds) and not said):
        so_far = f"So far: {report.so_far(trace)}" if trace.written else "Nothing was saved."
        missing = "" if trace.rows_left else missing or change.of_change(trace, evidence(context)).missing
        text = " ".join(filter(None, ["The task is not proven done.", reason, missing, so_far]))
        return Answer(text, "unfinished", warnings=warnings)
    if said:
        return Answer(said, "unfinished", warnings=[f"This has no proof. {missing}", *warnings])
    thing = context.aim.thing or "what the task asks for"
    lacking = f"an answer about {thing} that a page supports" if "answer" in trace.kinds else thing
    edited = [step.effect.told for step in trace.steps if step.effect.edits]
    told = edited[-1] if edited else reason or f"I could not find {lacking}."
    text = " ".join(filter(None, [told, context.stepper.state.last_error]))
    return Answer(text, "unfinished" if warning else "gave_up", warnings=warnings)
