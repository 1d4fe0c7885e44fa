"""Which rows of a list a task is about. The row that the model has done first shows where to look in the others."""

from collections.abc import Sequence

from kitfox.loop import lexical
from kitfox.loop.page import Page, Record
from kitfox.loop.trace import Trace
from kitfox_core.terms import plain

EVERY_ROW = "*"
_NOT = "not "


def _cells(row: Record) -> list[str]:
    buttons = {it.label for it in row.controls if it.role == "button"}
    return [cell for cell in row.cells if cell not in buttons]


def _wanted(trace: Trace) -> str:
    """The words that pick the rows, without those for what is to be done to them."""
    doing = " ".join(f"{step.action} {step.value}" for step in trace.plan)
    return " ".join([*(step.thing for step in trace.plan if step.is_each), lexical.without(trace.task, doing)])


def proposed(trace: Trace, first: Record, page: Page) -> list[str] | None:
    """The cells and words of the first row that the task has. None if the task says more of the rows than that."""
    wanted, cells = _wanted(trace), _cells(first)
    found = [cell for cell in cells if lexical.terms(cell) and lexical.has_all(cell, wanted)]
    shared = {cell for row in page.records.values() if row != first for cell in row.cells}
    list_name, literals = f"{page.title} {page.heading}", " ".join(lexical.literals(trace.task))
    for word in dict.fromkeys(plain(wanted).split()):
        names_list = lexical.held(word, list_name) and not lexical.held(word, literals)
        if names_list or lexical.held(word, " ".join(found)):
            continue
        if cell := next((it for it in cells if lexical.held(word, lexical.spelt(it))), ""):
            found.append(cell if cell in shared and not any(map(str.isdigit, cell)) else word)
    headers = " ".join(line.text for line in page.lines if line.is_header)
    things = " ".join(step.thing for step in trace.plan if step.is_each)
    if not things or lexical.terms(lexical.without(things, " ".join([*found, list_name, page.place_name, headers]))):
        return None
    return found or [EVERY_ROW]


def parse(text: str) -> list[str]:
    return [part.strip(" \"'") for part in text.split(",") if part.strip(" \"'")]


def _has(cell: str, words: str) -> bool:
    return lexical.holds(cell, words) or bool(lexical.terms(words) and lexical.has_all(words, lexical.spelt(cell)))


def _meets(row: Record, first: Record, condition: str) -> bool:
    """What is a whole cell of the first row must be a whole cell, and in the same column where that can be told."""
    own, cells = _cells(first), _cells(row)
    whole = [at for at, cell in enumerate(own) if plain(cell) == plain(condition)]
    if not (columns := whole or [at for at, cell in enumerate(own) if _has(cell, condition)]):
        words = condition.lower().removeprefix(_NOT)
        return words != condition.lower() and not any(_has(cell, words) for cell in cells)
    cells = [cells[at] for at in columns] if len(cells) == len(own) else cells
    return any(plain(cell) == plain(condition) if whole else _has(cell, condition) for cell in cells)


def fits(row: Record, first: Record, conditions: Sequence[str]) -> bool:
    return all(it == EVERY_ROW or _meets(row, first, it) for it in conditions)
