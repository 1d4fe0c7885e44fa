"""Reads the prompt from the trace. Each prompt extends the last, until old views must go to fit the window."""

import json

from kitfox.loop import progress
from kitfox.loop.asking import lines, size_of
from kitfox.loop.context import Context
from kitfox.loop.moves.offering import Offer
from kitfox.loop.observe import suggesting
from kitfox.loop.policy import examples, planning, prompts
from kitfox.loop.proof import coverage
from kitfox.loop.trace import Trace
from kitfox_core import tokens
from kitfox_core.model import Message

_STEPS_KEPT = 30  # of those that are folded; every note is kept
_RESERVE = 1700  # tokens for the suggestions, the reply, and what a count gets wrong


def _news(trace: Trace) -> str:
    """What has happened since the last request. After a fold, that is all that has."""
    if trace.folded == len(trace.steps):
        kept = [it for at, it in enumerate(reversed(trace.steps)) if at < _STEPS_KEPT or it.move.kind == "note"]
        told = [tokens.truncate(it.effect.told, 100) for it in reversed(kept) if it.effect.told]
        return lines("So far:", *told) if told else ""
    start = max(at for at, step in enumerate(trace.steps) if step.shown)
    told = [step.effect.told for step in trace.steps[start:]]
    told[-1] += f" {prompts.UNSENT}" if trace.unsent and trace.steps[-1].effect.edits else ""
    return lines(*told, progress.REPEATING if progress.repeats(trace) > 1 else "")


def request(context: Context, offer: Offer) -> str:
    trace, state, is_native = context.trace, context.stepper.state, context.asker.is_native
    earlier = " ".join([trace.lead, *(step.shown for step in trace.steps[trace.folded :])])
    told = [skill.notes for skill in context.skills if skill.covers(state.url)]
    told += [f"To sign in here, type {' or '.join(state.secrets)} as it stands."] if state.secrets else []
    told += [prompts.CAN_SEE] if context.can_see and context.page and not is_native else []
    told = [text for it in told if (text := context.stepper.toolbox.vault.masker.text(it)) not in earlier]
    moves = [suggesting.line(move, " ".join(trace.queries), is_native) for move in offer.suggested]
    still_to_do = "; ".join(
        map(str, coverage.open_steps(trace, ("change", "answer") if "change" in trace.kinds else ())[:1])
    )
    asked = prompts.choosing(trace.task, lines(*told, _news(trace)), offer.view, moves, still_to_do)
    first = offer.suggested[0] if offer.suggested else None
    return lines(asked, prompts.GO_ON if is_native and first and first.control and not first.place else "")


def messages(context: Context, shown: str) -> list[Message]:
    trace, is_native = context.trace, context.asker.is_native
    told = examples.for_steps(is_native)
    if is_native or not trace.plan:
        checklist = [f"{at}. {step}" for at, step in enumerate(trace.plan, 1)] if len(trace.plan) > 1 else []
        opening = lines(trace.lead, *(["Plan:", *checklist] if checklist else []))
    else:
        plan = json.dumps({"steps": [prompts.spelt(step) for step in trace.plan]}, ensure_ascii=False)
        told, opening = [*told, planning.request(context, trace.language), Message("assistant", plan)], ""
    steps = [step for step in trace.steps[trace.folded :] if step.said]
    # Only the latest picture stays.
    pictured = max((at + 1 for at, step in enumerate(steps) if step.effect.picture), default=-1)
    pictured = 0 if not steps and trace.steps and trace.steps[-1].effect.picture else pictured
    picture = next((step.effect.picture for step in reversed(trace.steps) if step.effect.picture), b"")
    for at, (text, said) in enumerate([*((step.shown, step.said) for step in steps), (shown, None)]):
        call, image = told[-1].call, picture if at == pictured else b""
        told.append(Message("tool" if call else "user", lines(opening, text) or "Done.", call, image))
        told += [said] if said else []
        opening = ""
    return told


async def is_full(context: Context, view_tokens: int) -> bool:
    tools = context.stepper.toolbox.tools.values() if context.asker.is_native else ()
    size = size_of(messages(context, ""), list(tools))
    return size + view_tokens + _RESERVE > (await context.asker.model.info()).window
