"""Compares what was done with what was asked: by exact names and numbers, and by the terms of each step of the plan."""

from dataclasses import replace

from kitfox.loop import lexical
from kitfox.loop.observe import candidates
from kitfox.loop.page import REF, Page, steady
from kitfox.loop.proof import rivals, rows
from kitfox.loop.proof.runs import acted_on, counted, runs_of, targets
from kitfox.loop.trace import Move, PlanStep, Step, Trace
from kitfox_core.text import shorten


def _outside_lists(page: Page) -> str:
    """A page's text without the rows of its lists, since a move is about one row at most."""
    listed = [row for row in page.records.values() if not row.is_setting]
    in_rows = {cell for row in listed for cell in row.cells}
    refs = {control.ref for row in listed for control in row.controls}
    lines = [it for it in page.lines if it.text not in in_rows and refs.isdisjoint(REF.findall(it.view))]
    return " ".join([page.title, page.place_name, *(it.text for it in lines if it.region != "navigation")])


def _surroundings(trace: Trace) -> str:
    """All that says which record the actions were about. What was typed and never sent does not."""
    steps = counted(trace)
    unsent = [edit for step in trace.actions if not any(step is it for it in steps) for edit in step.effect.edits]
    refs = {edit.field.control.ref for edit in unsent if edit.field.control}
    words = [acted_on(steps)]
    for step in steps:
        before, after = step.effect.before, step.effect.after
        if before and step.effect.has_acted and step.move.row:
            words.append(_outside_lists(before))
        elif before and step.effect.has_acted:
            typed = {line.text for line in before.lines if refs.intersection(REF.findall(line.view))}
            words += [line for line in before.content[:300] if line not in typed]
        if before and after:
            words += [line for line in after.content[:300] if line not in before.content[:300]]
    return " ".join(words)


def missing_names(trace: Trace, text: str) -> list[str]:
    """The task's exact names and numbers that a text lacks. A word that the plan has translated is none."""
    kept = [it for it in lexical.literals(trace.task) if lexical.has_all(it, trace.queries[-1])]
    return [it for it in kept if not lexical.has_all(it, text)]


def column_left_out(trace: Trace, page: Page, collected: str) -> str:
    """One that the task names, and that is in neither the plan nor the data. Such a plan is not the task's."""
    left = lexical.without(trace.task, f"{trace.queries[-1]} {collected}")
    return next((it for it in page.column_names if lexical.terms(it) and lexical.has_all(it, left)), "")


def open_steps(trace: Trace, kinds: tuple[str, ...] = ("change",)) -> list[PlanStep]:
    """The changes of a plan for which no run of actions has used terms of the task that tell it from each other one.

    A step that the task's terms cannot tell from another was cut off it by the model, and needs no run of its own.
    """
    changes = [it for it in trace.plan if it.kind in kinds]
    runs = [(run, acted_on(run)) for run in runs_of(trace)]

    def tells_apart(step: PlanStep, text: str) -> bool:
        terms = lexical.held(str(step), trace.task) & lexical.held(str(step), text)
        return all(terms - lexical.held(str(step), str(other)) for other in changes if other is not step)

    def is_done_by(step: PlanStep, run: list[Step], text: str) -> bool:
        """A row's text has other terms by chance, so it must have the thing's names, unless the record's own page
        has them. A field that was left as it is must hold the step's value."""
        own = lexical.without(step.thing, " ".join(other.thing for other in changes if other is not step))
        names = [it for it in lexical.literals(trace.task) if lexical.has_all(it, own)]
        titles = " ".join(it.effect.before.title for it in run if it.effect.before and not it.move.row)
        if any(it.move.row for it in run) and not all(lexical.has_all(it, f"{text} {titles}") for it in names):
            return False
        is_quoted = any(lexical.has_all(it, step.value) for it in lexical.quotes(trace.task))
        if is_quoted and not any(it.effect.edits or it.effect.writes for it in run):
            return False
        is_left = not any(it.effect.has_acted for it in run)
        if is_left and not any(lexical.holds(str(step), edit.value) for it in run for edit in it.effect.edits):
            return False
        return tells_apart(step, text) and bool(lexical.held(str(step), acted_on(run, with_place=False)))

    distinct = [step for step in changes if len(changes) > 1 and tells_apart(step, trace.task)]
    return [step for step in distinct if not any(is_done_by(step, *run) for run in runs)]


def finished_steps(trace: Trace) -> list[PlanStep]:
    still_open = open_steps(trace)
    before = open_steps(replace(trace, steps=[]))
    return [] if trace.unsent else [step for step in before if step not in still_open and not step.is_each]


def _passed_over(trace: Trace) -> Move | None:
    """A setting beside those that were set, which the task names with a term that no action has used."""
    done, actions = acted_on(counted(trace)), " ".join(step.action for step in trace.plan)
    pages = [step.effect.before for step in counted(trace) if step.effect.before]
    titles = [f"{page.place_name} {' '.join(it.text for it in page.lines if it.heading)}" for page in pages]
    unused = lexical.without(
        trace.queries[-1] if trace.is_corrected else trace.task, " ".join([done, actions, *titles])
    )
    for step in counted(trace):
        page = step.effect.before if any(it.is_setting for it in targets(step)) else None
        settings = [it for it in candidates.of_page(page) if it.is_setting] if page else []
        for it in settings:
            own = lexical.without(it.label, " ".join(titles))
            is_named = 2 * len(lexical.held(own, trace.task)) >= len(lexical.terms(own))
            is_so = it.kind == "choose" and it.control and lexical.holds(trace.task, it.control.shown)
            if is_named and not is_so and (terms := lexical.held(unused, own)):
                others = " ".join(other.label for other in settings if other is not it)
                if terms - lexical.held(unused, others) or lexical.has_all(own, trace.task):
                    return it
    return None


def _stray(trace: Trace) -> str:
    """A row or setting that was changed in the place of one that fits better, or beside it with none of the terms."""
    moves = [step.move for step in counted(trace) if step.move.row or step.effect.writes]
    for move in moves:
        if rival := rivals.rival_of(trace, move):
            is_done_too = any(it.row == rival.row if rival.row else it.key == rival.key for it in moves)
            is_done_too |= any(it.row and rival.row and it.owner == rival.owner for it in moves)
            is_done_too |= any(rival.row and it.text == rival.row.text and not it.problem for it in trace.row_states)
            if not (is_done_too and any(lexical.held(it.thing, rivals.words_of(move)) for it in trace.plan)):
                return f'"{rivals.name_of(rival)}" fits the task better than "{rivals.name_of(move)}".'
    return ""


def _wrong_button(trace: Trace) -> Move | None:
    """One of a row's several buttons has made a write, and nothing that it says or caused is like the task's action."""
    for run in runs_of(trace):
        pressed = [step for step in run if step.effect.has_acted]
        move = pressed[0].move if pressed and pressed[-1].effect.writes else None
        is_meant = any(it.effect.edits or it.effect.is_apt for it in pressed)
        if is_meant or not (move and move.row and move.kind == "click"):
            continue
        others = {it.words for it in move.row.controls if it.role == "button"} - {move.label}
        common = " ".join(lexical.without(it, lexical.without(it, move.label)) for it in others)
        said = " ".join(f"{lexical.without(it.move.label, common)} {' '.join(it.effect.messages)}" for it in pressed)
        asked = " ".join(trace.queries)
        if others and not (lexical.shared_terms(said, asked) or lexical.shared_terms(asked, said)):
            return move
    return None


def _saved_nothing(trace: Trace) -> bool:
    """Each write came from a Save button in a form where nothing that the task asks for was done."""
    asked = " ".join(trace.queries)

    def is_edit(step: Step, save: Step) -> bool:
        page, home, control = step.effect.before, save.move.page, save.move.control
        if step.effect.edits:
            return step.effect.has_acted or any(lexical.holds(asked, it.value) for it in step.effect.edits)
        is_in_form = page and home and control and page.find_control(control, home)
        return bool(is_in_form and step.effect.has_acted and not step.move.is_save)

    return bool(trace.written and trace.plan) and all(
        save.move.is_save
        and not any(lexical.has_all(it.action, save.move.label) for it in trace.plan if it.action)
        and not any(is_edit(step, save) for step in trace.steps)
        for save in trace.written
    )


def _unused_value(trace: Trace) -> str:
    """A text that the plan has from the task, when a dialog was sent with all its text fields empty."""
    pages = [step.effect.before for step in counted(trace) if step.effect.before and step.effect.writes]
    fields = [it for page in pages for it in page.controls if it.dialog and it.role == "textbox"]
    if not fields or any(it.shown for it in fields):
        return ""
    done = acted_on(counted(trace))
    values = (step.value for step in trace.plan if len(lexical.held(step.value, trace.task)) > 1)
    return next((value for value in values if not lexical.held(value, done)), "")


def _other_place(trace: Trace, around: str) -> str:
    """A control on the first page that is named for a word of the thing, which nothing that was done has."""
    first = next((step.effect.before for step in trace.made if step.effect.before), None)
    way = " ".join(f"{step.move.label} {step.move.where}" for step in trace.made)
    places = " ".join(f"{page.place_name} {page.url}" for it in trace.made if (page := it.effect.before))
    lacking = lexical.without(" ".join(step.thing for step in trace.plan), f"{around} {way} {places}")
    labels = (steady(it.words) for it in (first.controls if first else ()) if not (it.record or it.is_field))
    named = (it for it in labels if lexical.terms(it) and lexical.has_all(it, lacking))
    return next((it for it in named if lexical.has_all(it, trace.task)), "")


def gap(trace: Trace) -> str:
    """What the task asks for that was not done, or what was done that it does not ask for."""
    if missing := _stray(trace) or rows.missing(trace):
        return missing
    if button := _wrong_button(trace):
        return f'The task does not ask for "{button.label}".'
    if _saved_nothing(trace):
        return "The form was saved as it was."
    around = _surroundings(trace)
    if names := missing_names(trace, around):
        return f"Nothing that was done mentions {', '.join(names[:3])}."
    if place := _other_place(trace, around):
        return f'Nothing that was done is about "{place}".'
    if value := _unused_value(trace):
        return f'Nothing that was done mentions "{shorten(value, 60)}".'
    if still_open := open_steps(trace):
        return f"Still to do: {still_open[0]}."
    if setting := _passed_over(trace):
        return f'The task names "{shorten(setting.name, 60)}", which is as it was.'
    if not any(lexical.held(query, around) for query in trace.queries):
        return "What was done has none of the task's words."
    return ""
