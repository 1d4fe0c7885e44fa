"""Finds the row or setting that fits the task better than the one that a move acts on. It needs no capitals."""

from kitfox.loop import lexical
from kitfox.loop.observe import candidates
from kitfox.loop.page import steady
from kitfox.loop.trace import Move, PlanStep, Trace

_RUNNING_TEXT = 80  # characters from which a text holds terms by chance, and so makes no rival


def words_of(move: Move, longest: int = 1000) -> str:
    texts = move.row.cells if move.row else [move.label, move.caption, move.where, *move.values]
    return lexical.with_months(" ".join(text for text in texts if len(text) <= longest))


def _is_like(other: Move, move: Move) -> bool:
    """It is in a row of the same list and section, and has a button in common or opens its row too."""
    if not (other.row and move.row and other.control and move.control):
        return False
    shared = {it.label for it in other.row.controls} & {it.label for it in move.row.controls}
    return steady(other.control.section) == steady(move.control.section) and bool(
        shared or other.kind == move.kind == "open"
    )


def _named_button(trace: Trace, move: Move) -> Move | None:
    """A button outside the rows that the task names in full, such as "Add address", while the row's is not named."""
    actions, things = (" ".join(getattr(step, name) for step in trace.plan) for name in ("action", "thing"))
    if not (move.page and move.row and move.kind in ("click", "open")) or lexical.held(actions, move.label):
        return None
    used = " ".join([words_of(move), *(step.move.label for step in trace.made)])
    for it in candidates.of_page(move.page):
        is_button = not it.row and it.control and it.control.role == "button" and not it.control.leads
        asked = " ".join(trace.queries) if lexical.held(actions, it.label) else things
        is_named = len(lexical.terms(it.label)) > 1 and lexical.has_all(it.label, asked)
        if is_button and is_named and not lexical.has_all(it.label, used):
            return it
    return None


def rival_of(trace: Trace, move: Move) -> Move | None:
    """For each step of the plan, another one holds all the terms that this one does and more, and half of the thing's.

    A row that was changed earlier counts, although it may have left the list. On a record's own page, the terms that
    picked out the record do not count.
    """
    if not (move.page and (move.row or move.is_setting)):
        return None
    if button := _named_button(trace, move):
        return button
    others = [*candidates.of_page(move.page, trace.subject), *(step.move for step in trace.written)]
    others = [it for it in others if (_is_like(it, move) if move.row else it.is_setting)]
    record = it.owner if (it := trace.opened) and it.page and it.page.url != move.page.url else ""
    rivals = []
    for step in trace.plan or [PlanStep(thing=trace.task)]:
        wanted = f"{step.action} {step.thing}" if move.row else str(step)  # any row may hold a new value by chance
        spent = lexical.held(wanted, record)
        own = lexical.held(wanted, words_of(move)) - spent
        spent |= lexical.held(wanted, lexical.without(step.action, step.record)) - own if move.row else set()
        texts = [(words_of(it, _RUNNING_TEXT), it) for it in others]
        better = [
            (terms, it)
            for text, it in texts
            if (terms := lexical.held(wanted, text) - spent) > own
            and 2 * len(lexical.held(step.thing, text)) >= (len(lexical.terms(step.thing)) if trace.plan else 0)
        ]
        if own and not better:
            return None
        rivals += better
    return max(rivals, key=lambda pair: len(pair[0]))[1] if rivals else None


def twins_of(trace: Trace, move: Move) -> list[Move]:
    """Other rows with the same terms of the task as this one, and with as many cells that the task gives whole."""

    task = trace.picking

    def fit(it: Move) -> tuple[frozenset[str], int]:
        cells = it.row.cells if it.row else []
        return lexical.held(task, words_of(it)), sum(lexical.holds(task, cell) for cell in cells)

    if not (move.row and move.page and move.control and lexical.held(task, lexical.without(move.row.text, move.label))):
        return []
    others = [it for it in candidates.of_page(move.page, trace.subject) if it.row != move.row and _is_like(it, move)]
    return [it for it in others if it.label == move.label and fit(it) == fit(move)]


def name_of(rival: Move) -> str:
    return rival.owner if rival.row else rival.name
