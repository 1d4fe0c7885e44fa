"""Objects to a move on structure alone. It says why once: a model that repeats the move has its way."""

import re

from kitfox.loop import lexical
from kitfox.loop.context import Context
from kitfox.loop.proof import rivals
from kitfox.loop.trace import EDITS, Effect, Move, Trace
from kitfox_core.secret_store import PLACEHOLDER

_IDENTIFIER = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+|\d(?:[ ()/-]{0,2}\d){5,}")
_DATE = re.compile(r"\d{4}[-/]\d\d?([-/]\d\d?)?( \d\d?)?|\d\d?[-/]\d\d?[-/]\d{2,4}( \d\d?)?")
_NOT_COPIED = ("code", "search")
_MOST_NAMED = 5


def _undoes(trace: Trace, move: Move) -> bool:
    """The same switch, or the same button of a row, has already caused a write."""
    if not (move.page and move.control and (move.kind == "toggle" or (move.row and move.kind == "click"))):
        return False
    earlier = [(step.move.control, step.move.page) for step in trace.written]
    return any(it and page and move.page.find_control(it, page) == move.control for it, page in earlier)


def _is_unasked(trace: Trace, move: Move, value: str) -> bool:
    """Outside a form, a field may save itself at once."""
    field = move.control
    if not (field and field.is_field and move.kind in EDITS):
        return False
    if field.shown in ("", value) or field.form or field.dialog:
        return False
    said = " ".join([*trace.queries, trace.lead])
    is_unnamed = move.kind == "type" and not (lexical.held(move.label, said) or lexical.held(value, said))
    return (is_unnamed or is_made_up(trace, move, value)) and not lexical.held(said, move.context)


def _left_to_type(trace: Trace, move: Move) -> str:
    """A name or number of the task that no page has shown, when a form is to be sent with all its text fields empty."""
    button, page = move.control, move.page
    if not (button and page and move.kind == "click") or trace.unsent:
        return ""
    is_named = move.is_save or any(lexical.held(step.action, move.label) for step in trace.plan)
    if not (button.submits or (button.dialog and is_named)):
        return ""
    fields = [
        it for it in page.controls if it.role == "textbox" and (it.form, it.dialog) == (button.form, button.dialog)
    ]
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


def _invented(context: Context, field: Move, value: object) -> str:
    """An address, a long number or a password that neither the user nor a page has given. A date may be worked out."""
    trace, control = context.trace, field.control
    if field.kind != "type" or not control or control.type in _NOT_COPIED or PLACEHOLDER.search(str(value)):
        return ""
    if control.type == "password":  # a stored secret takes the place of a guess
        found = [str(value)] if value and not context.stepper.state.secrets else []
    else:
        found = [it for it in _IDENTIFIER.findall(str(value)) if not _DATE.fullmatch(it)]
    if not found:
        return ""
    read = [*(it.whole for it in context.library.passages()), *(it.effect.read for it in trace.steps)]
    known = _bare(" ".join([trace.task, trace.lead, *read, *(step.shown for step in trace.steps)]))
    return next((it for it in found if _bare(it) not in known), "")


def _bare(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def _question(context: Context, move: Move, value: object) -> Effect | None:
    """What only the user can settle: a value that is missing, or which of two records is meant."""
    trace, given = context.trace, value if isinstance(value, dict) else {}
    for field, text in [(it, given.get(it.name, "")) for it in move.parts] if given else [(move, value)]:
        if invented := _invented(context, field, text):
            what = "that password" if field.control and field.control.type == "password" else f'"{invented}"'
            reason = f"Neither the task nor a page gives {what}. Ask the user."
            return Effect("", objection=reason, question=f'What should "{field.label}" be?')
    things = [step.thing for step in trace.plan if step.kind == "change" and lexical.terms(step.thing)]
    list_words = " ".join([move.page.title, *move.page.column_names]) if move.page else ""
    is_whole = move.row and any(lexical.has_all(thing, f"{move.row.text} {list_words}") for thing in things)
    is_for_many = any(step.is_each for step in trace.plan) or len(things) > 1 or trace.written
    if is_whole and not is_for_many and (twins := rivals.twins_of(trace, move)):
        names = [f'"{it.row}"' for it in [move, *twins][:_MOST_NAMED]]
        names += [f"one of {len(twins) + 1 - _MOST_NAMED} others"] if len(twins) >= _MOST_NAMED else []
        reason = f"{names[1]} fits the task as well. Ask the user, unless the page tells which is meant."
        return Effect("", objection=reason, question=f"Which do you mean: {', '.join(names[:-1])} or {names[-1]}?")
    return None


def to_move(context: Context, move: Move, value: object, only_questions: bool = False) -> Effect | None:
    """What stands in the trace in the move's place, if there is an objection."""
    trace = context.trace
    if any(step.effect.objection and step.move.key == move.key for step in trace.steps):
        return None
    reason = "" if only_questions else _reason(trace, move, value)
    return Effect("", objection=reason) if reason else _question(context, move, value)


def is_made_up(trace: Trace, field: Move, value: str) -> bool:
    """In a form, neither the field nor its value has a term of the task, the plan or anything that was read.

    Many labels have a word of the page's title, such as "user", so that alone names none.
    """
    said = " ".join([*trace.queries, trace.lead])
    record_kind = field.page.title if field.page and not lexical.has_all(field.label, said) else ""
    is_named = lexical.held(lexical.without(field.label, record_kind), said)
    if is_named or (field.control and field.control.type in ("password", "code")):
        return False
    if field.kind == "toggle":
        return True
    read = " ".join(step.shown for step in trace.steps) if field.kind == "type" else ""
    last = trace.steps[-1] if trace.steps else None
    is_heard = last and last.move.kind == "form" and f'"{field.label}" was left' in last.effect.told
    is_converted = any(map(str.isdigit, value)) and any(map(str.isdigit, said))
    return not (is_heard or is_converted or lexical.held(value, said) or lexical.holds(f"{said} {read}", value))
