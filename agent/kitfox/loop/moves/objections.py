"""Objects to a move on structure alone. It says why once: a model that repeats the move has its way."""

from kitfox.loop import lexical
from kitfox.loop.proof import rivals
from kitfox.loop.trace import EDITS, Move, Trace


def _undoes(trace: Trace, move: Move) -> bool:
    """The same switch, or the same button of a row, has already caused a write."""
    if not (move.page and move.control and (move.kind == "toggle" or (move.row and move.kind == "click"))):
        return False
    earlier = [(step.move.control, step.move.page) for step in trace.written]
    return any(it and page and move.page.find_control(it, page) == move.control for it, page in earlier)


def _is_unasked(trace: Trace, move: Move, value: str) -> bool:
    """Outside a form, a field may save itself at once."""
    field = move.control
    if (
        not (field and field.is_field and move.kind in EDITS)
        or field.shown in ("", value)
        or field.form
        or field.dialog
    ):
        return False
    return is_made_up(trace, move, value) and not lexical.held(" ".join(trace.queries), move.context)


def _left_to_type(trace: Trace, move: Move) -> str:
    """A name or number of the task that no page has shown, when a form is to be sent with all its text fields empty."""
    button, page = move.control, move.page
    if not (button and page and button.submits and move.kind == "click") or trace.unsent:
        return ""
    fields = [it for it in page.controls if it.role == "textbox" and it.form == button.form]
    if not fields or any(it.shown or "filled" in it.state for it in fields):
        return ""
    pages = [page, *(step.effect.before for step in trace.made if step.effect.before)]
    seen = " ".join(f"{it.title} {' '.join(line.text for line in it.lines)}" for it in pages)
    return next((it for it in lexical.literals(trace.task) if not lexical.has_all(it, seen)), "")


def _reason(trace: Trace, move: Move, value: object) -> str:
    only_reads = move.kind == "open" or (move.control and move.control.is_plain_link)
    if ("change" in trace.kinds or not only_reads) and (rival := rivals.rival_of(trace, move)):
        return f'"{rivals.name_of(rival)}" has more of the task\'s words.'
    if move.kind == "type" and move.control and move.control.shown and not str(value).strip():
        return "That would empty a field that has text."
    if text := _left_to_type(trace, move):
        return f'Its form is empty, and "{text}" has not been typed.'
    if _is_unasked(trace, move, str(value)):
        return "Neither it nor the value has a word of the task."
    if _undoes(trace, move) and not (move.kind == "toggle" and move.control and move.control.shown == value):
        return "That would undo or repeat a change that is saved."
    return ""


def to_move(trace: Trace, move: Move, value: object) -> str:
    is_heard = any(step.effect.objection and step.move.key == move.key for step in trace.steps)
    return "" if is_heard else _reason(trace, move, value)


def is_made_up(trace: Trace, field: Move, value: str) -> bool:
    """In a form, neither the field nor its value has a term of the task, the plan or anything that was read."""
    said = " ".join([*trace.queries, trace.lead])
    if lexical.held(field.label, said) or (field.control and field.control.type in ("password", "code")):
        return False
    if field.kind == "toggle":
        return True
    read = " ".join(step.shown for step in trace.steps) if field.kind == "type" else ""
    is_heard = any(step.move.kind == "form" and f'"{field.label}" was left' in step.effect.told for step in trace.steps)
    is_converted = any(map(str.isdigit, value)) and any(map(str.isdigit, said))
    return not (is_heard or is_converted or lexical.held(value, said) or lexical.holds(f"{said} {read}", value))
