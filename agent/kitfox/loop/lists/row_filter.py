"""Which rows of a list a task is about. The row that the model has done first shows where to look in the others."""

from collections.abc import Sequence

from kitfox.loop import lexical
from kitfox.loop.page import Record
from kitfox.loop.proof.runs import acted_on
from kitfox.loop.trace import Move, Step, Trace
from kitfox_core.terms import plain

EVERY_ROW = "*"
_NOT, _OR = "not ", " or "


def _cells(row: Record) -> list[str]:
    buttons = {it.label for it in row.controls if it.role == "button"}
    return [cell for cell in row.cells if cell not in buttons]


def proposed(trace: Trace, steps: Sequence[Step]) -> tuple[list[str], bool]:
    """The cells and words of the first row that the task has, and whether they and its steps cover all that it says.

    A plan may drop a condition or take it for a value, so all the task's words count, but for its verbs.
    """
    first, page = steps[0].move.row, steps[0].move.page
    assert first and page
    things = " ".join(step.thing for step in trace.plan if step.is_each)
    verbs = " ".join(step.action.partition(" ")[0] for step in trace.plan)
    wanted, cells = f"{things} {lexical.without(trace.picking, verbs)}", _cells(first)
    found = [cell for cell in cells if lexical.terms(cell) and lexical.has_all(cell, wanted)]
    shared = {cell for row in page.records.values() if row != first for cell in row.cells}
    list_name, literals = f"{page.title} {page.heading}", " ".join(lexical.literals(trace.task))
    for word in dict.fromkeys(plain(wanted).split()):
        names_list = lexical.held(word, list_name) and not lexical.held(word, literals)
        if names_list or lexical.held(word, " ".join(found)):
            continue
        if cell := next((it for it in cells if lexical.held(word, lexical.spelt(it))), ""):
            found.append(cell if cell in shared and not any(map(str.isdigit, cell)) else word)
    other_steps = [str(step) for step in trace.plan if not step.is_each]
    known = [*found, list_name, page.place_name, *page.column_names, acted_on(list(steps)), *other_steps]
    unmet = lexical.without(wanted, " ".join(known))
    if not things or lexical.held(unmet, f"{things} {literals}"):
        return [], False
    if len(lexical.terms(unmet)) > 1:  # one word may be left, such as "every"
        return found, False
    return found or [EVERY_ROW], True


def passed_over(trace: Trace, first: Move, conditions: Sequence[str]) -> str:
    """A cell that the task names, which other rows have in the column of a condition."""
    assert first.row and first.page
    own, said = first.row.columns, " ".join(conditions)
    columns = [at for at, cell in enumerate(own) if lexical.holds(said, cell)]
    cells = (row.columns[at] for row in first.page.records.values() if len(row.columns) == len(own) for at in columns)
    return next((it for it in cells if lexical.holds(trace.picking, it) and not lexical.holds(said, it)), "")


def parse(text: str) -> list[str]:
    return [part.strip(" \"'") for part in text.split(",") if part.strip(" \"'")]


def _has(cell: str, words: str) -> bool:
    return lexical.holds(cell, words) or bool(lexical.terms(words) and lexical.has_all(words, lexical.spelt(cell)))


def _meets(row: Record, first: Record, condition: str) -> bool:
    """What is a whole cell of the first row must be a whole cell, and in the same column where that can be told."""
    is_table = len(first.columns) == len(row.columns) > 0 and all(it in first.columns for it in _cells(first))
    own, cells = (first.columns, row.columns) if is_table else (_cells(first), _cells(row))
    wanted = [condition] if any(_has(cell, condition) for cell in own) else condition.split(_OR)
    whole = [at for at, cell in enumerate(own) if plain(cell) in map(plain, wanted)]
    if not (columns := whole or [at for at, cell in enumerate(own) if any(_has(cell, it) for it in wanted)]):
        words = condition.lower().removeprefix(_NOT)
        return words != condition.lower() and not any(_has(cell, words) for cell in cells)
    cells = [cells[at] for at in columns] if len(cells) == len(own) else cells
    return any(plain(cell) == plain(it) if whole else _has(cell, it) for cell in cells for it in wanted)


def fits(row: Record, first: Record, conditions: Sequence[str]) -> bool:
    return all(it == EVERY_ROW or _meets(row, first, it) for it in conditions)
