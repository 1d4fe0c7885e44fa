"""Groups a trace's steps by the write that they led up to, and gives the words of what they acted on."""

from kitfox.loop import lexical
from kitfox.loop.trace import Move, Step, Trace


def planned_instead(trace: Trace, step: Step) -> tuple[str, ...]:
    """The values that the plan has for a field which the model has set to what it held already."""
    if step.effect.has_acted or not (step.effect.edits and step.move.values and trace.plan):
        return ()
    fitting = max(trace.plan, key=lambda it: len(lexical.held(step.move.label, str(it))))
    planned = f"{fitting.action} {fitting.value}" if fitting.value or step.move.kind == "toggle" else str(fitting)
    fits = (
        lexical.holds
        if step.move.kind == "toggle"
        else lambda text, it: lexical.terms(it) and lexical.has_all(it, text)
    )
    named = tuple(value for value in step.move.values if fits(planned, value))
    return () if step.value in named else named


def runs_of(trace: Trace) -> list[list[Step]]:
    """The actions that led up to each write, and those since, each run with the step that opened its record."""
    runs, run, opened = list[list[Step]](), list[Step](), list[Step]()
    for step in trace.steps:
        if step.effect.has_moved:
            run, opened = [], [step] if step.move.row else [] if step.move.leaves_record else opened
        elif (
            step.effect.has_acted or (step.effect.edits and not planned_instead(trace, step))
        ) and not step.effect.problem:
            run.append(step)
        if run and step.effect.writes:
            runs, run = [*runs, [*opened, *run]], []
    return [*runs, [*opened, *run]] if run else runs


def counted(trace: Trace) -> list[Step]:
    return [step for run in runs_of(trace) for step in run]


def targets(step: Step) -> list[Move]:
    return [edit.field for edit in step.effect.edits] or [step.move]


def acted_on(steps: list[Step], with_place: bool = True) -> str:
    """The labels, rows and values of what was done."""
    words = []
    for step in steps:
        for it in targets(step):
            around = it.context if with_place else it.context.removesuffix(it.where)
            words += [it.label, around, it.control.shown if it.control else ""]
        words += [*(lexical.spelt(edit.value) for edit in step.effect.edits), *step.effect.messages]
        words += [str(step.value)] if step.move.values else []
    return " ".join(words)
