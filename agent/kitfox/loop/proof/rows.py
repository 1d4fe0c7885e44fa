"""Tells which rows of a list a trace has done, and which are left."""

from collections.abc import Sequence

from kitfox.loop import lexical
from kitfox.loop.proof import rivals
from kitfox.loop.proof.runs import runs_of
from kitfox.loop.trace import FOR_EACH, Move, Step, Trace


def written(trace: Trace) -> list[Move]:
    """The moves on rows that have led to a write."""
    return [step.move for run in runs_of(trace) if run[-1].effect.writes for step in run if step.move.row]


def first(trace: Trace) -> list[Step]:
    """The steps from the last row that was done up to its last write. Of a list and one inside it, the better fit."""
    made = trace.made
    end = max((at + 1 for at, step in enumerate(made) if step.effect.writes and step.effect.has_acted), default=0)
    if not (rows := [at for at, step in enumerate(made[:end]) if step.move.row]):
        return []
    start = max(reversed(rows), key=lambda at: len(lexical.held(trace.subject, made[at].move.context)))
    while start - 1 in rows and made[start - 1].move.owner == made[start].move.owner:
        start -= 1
    return made[start:end]


def particular(trace: Trace, steps: Sequence[Step]) -> str:
    """Why the first row's steps would be wrong for another."""
    if any(it.move.kind == "go" or it.move.tool in ("open_tab", "navigate", "click_at") for it in steps):
        return "The first row's steps go to an address or a point of their own. Do each row by itself."
    for edit in (edit for step in steps for edit in step.effect.edits if edit.field.kind == "type"):
        own = f"{steps[0].move.context} {edit.field.control.shown if edit.field.control else ''}"
        if lexical.held(lexical.without(edit.value, f"{trace.task} {trace.lead}"), own):
            return f'The text in "{edit.field.label}" is that row\'s own. Do each row by itself.'
    return ""


def is_one_by_one(trace: Trace) -> bool:
    """The model has been told that code cannot repeat its steps."""
    return any(step.move.kind == FOR_EACH for step in trace.steps) and bool(particular(trace, first(trace)))


def awaits_for_each(trace: Trace) -> bool:
    """The plan is about many rows, and the model has not had code look for the others."""
    return any(step.is_each for step in trace.plan) and not trace.rows and bool(first(trace))


def twins_left(trace: Trace) -> list[Move]:
    """The rows that have as many of the task's words as the one that was done, and were left."""
    done = written(trace)
    twins = [] if trace.rows or not done else rivals.twins_of(trace, done[-1])
    return [twin for twin in twins if not any(it.row and twin.row and it.row.text == twin.row.text for it in done)]


def missing(trace: Trace) -> str:
    if left := trace.rows_left:
        return " ".join(f'Still to do: "{it.name}". {it.problem}' if it.text else it.problem for it in left[:3])
    if not awaits_for_each(trace):
        return ""
    if not is_one_by_one(trace):
        return "Other rows may fit the task too. Use for_each."
    return next((f'Still to do: "{it.owner}".' for it in twins_left(trace)), "")
