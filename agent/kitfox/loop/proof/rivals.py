"""Finds the row or setting that fits the task better than the one that a move acts on. It needs no capitals."""

from kitfox.loop import lexical
from kitfox.loop.observe import candidates
from kitfox.loop.trace import Move, Trace


def is_setting(move: Move) -> bool:
    return move.kind in ("toggle", "choose") and bool(move.control and move.control.is_field) and not move.row


def _words(move: Move) -> str:
    return move.row.text if move.row else " ".join([move.label, move.context, *move.values])


def rival_of(trace: Trace, move: Move) -> Move | None:
    """For each step of the plan, another one holds all the terms that this one does, and more.

    A row that was changed earlier counts, although it may have left the list.
    """
    if not (move.page and (move.row or is_setting(move))):
        return None
    others = [*candidates.of_page(move.page, " ".join(trace.queries)), *(step.move for step in trace.written)]
    others = [it for it in others if (it.row if move.row else is_setting(it))]
    rivals = []
    for wanted in [str(step) for step in trace.plan] or [trace.task]:
        own = lexical.held(wanted, _words(move))
        better = [(terms, it) for it in others if (terms := lexical.held(wanted, _words(it))) > own]
        if own and not better:
            return None
        rivals += better
    return max(rivals, key=lambda pair: len(pair[0]))[1] if rivals else None


def name_of(rival: Move) -> str:
    return rival.owner if rival.row else rival.name
