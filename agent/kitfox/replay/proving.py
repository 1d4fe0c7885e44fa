"""Judges a replay's steps by the agent's own proof."""

from collections.abc import Sequence
from typing import Any

from kitfox.loop.context import Context
from kitfox.loop.moves import endings
from kitfox.loop.proof import change
from kitfox.loop.trace import Trace
from kitfox.replay.script import Step

_PRESSES = ("click", "press", "accept", "download")


class Prover:
    """It looks at the steps since the last one that sent something, or led to another page."""

    def __init__(self, context: Context) -> None:
        self._context, self._start = context, 0

    def forget(self) -> None:
        """Leave the steps so far out of the proof, and out of the list of changes."""
        self._context.trace.steps.clear()
        self._start = 0

    async def missing(self, step: Step, is_last: bool) -> str:
        """Why the step just made has not done its work, if so."""
        context, made = self._context, self._context.trace.steps[-1]
        if context.stepper.state.dialog and not is_last:
            return ""
        if is_last or (step.sends and not made.effect.writes):
            await endings.await_late_writes(context, context.trace)
        run, evidence = Trace(context.task, steps=context.trace.steps[self._start :]), endings.evidence(context)
        is_pressed, control = step.do in _PRESSES or step.submit, made.move.control
        submits = is_pressed and bool(step.submit or made.effect.writes or (control and control.submits))
        if made.effect.has_moved or submits:
            self._start = len(context.trace.steps)
        if (submits or step.sends or (is_last and run.written)) and (refusal := change.refusal(run, evidence)):
            return refusal
        has_sent = any(it != "storage" for each in run.steps for it in each.effect.writes)
        if step.sends and not has_sent:
            return "Nothing was sent, though something was when it was saved."
        is_seen = step.changes or any(it.effect.edits for it in run.steps)
        return change.unproven(run, evidence) if is_last and has_sent and is_seen and is_pressed and run.written else ""


def is_refused(writes: Sequence[dict[str, Any]], context: Context) -> bool:
    """Whether the site has plainly taken none of a step's writes: by its status, or by giving the form back."""
    if not (statuses := [it["status"] for it in writes]):
        return False
    if all(400 <= it < 500 and it != 408 for it in statuses):
        return True
    made = context.trace.steps[-1]
    control, before, after = made.move.control, made.effect.before, made.effect.after
    is_back = control and before and after and after.find_control(control, before)
    return statuses == [200] and bool(is_back and change.errors(context.trace, after))
