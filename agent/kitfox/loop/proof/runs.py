"""Groups a trace's steps by the write that they led up to, and gives the words of what they acted on."""

from kitfox.loop import lexical
from kitfox.loop.trace import Edit, Move, Step, Trace


def planned_instead(trace: Trace, step: Step) -> tuple[str, ...]:
    """The values that the plan has for a field which the model has set to what it held already."""
    if step.effect.has_acted or not (step.effect.edits and step.move.values and trace.plan):
        return ()
    fitting = max(trace.plan, key=lambda it: len(lexical.held(step.move.label, str(it))))
    planned = f"{fitting.action} {fitting.value}" if fitting.value or step.move.kind == "toggle" else str(fitting)
    if step.move.kind == "toggle":
        named = tuple(it for it in step.move.values if lexical.holds(planned, it))
    else:
        named = tuple(it for it in step.move.values if lexical.terms(it) and lexical.has_all(it, planned))
    return () if step.value in named else named


def is_sent(step: Step, edit: Edit, run: list[Step]) -> bool:
    """A filter above a list is not sent by a button in one of its rows, nor by that of another form."""
    later = run[next(at for at, it in enumerate(run) if it is step) :]
    press = next((it.move for it in later if it.effect.writes or not it.effect.edits), step.move)
    if press is step.move or not (press.control and edit.field.control):
        return True
    return press.control.form in (0, edit.field.control.form) and not (press.row and not edit.field.row)


def _taking_part(run: list[Step]) -> list[Step]:
    """Without what was typed into another form. A filter stays, since it tells which row is meant."""
    if run[-1].move.row:
        return run
    return [it for it in run if not it.effect.edits or any(is_sent(it, edit, run) for edit in it.effect.edits)]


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
            runs, run = [*runs, [*opened, *_taking_part(run)]], []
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
