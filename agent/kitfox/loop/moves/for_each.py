"""Repeats what the model has done to one row on every other row that fits, after one yes, and proves each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from kitfox.conversation import changes
from kitfox.conversation.events import Progress
from kitfox.conversation.records import Answer
from kitfox.loop import schemas
from kitfox.loop.browser.stepper import Halted
from kitfox.loop.context import Context
from kitfox.loop.lists import row_filter
from kitfox.loop.moves import endings, repeating
from kitfox.loop.moves.list_pages import ListPages
from kitfox.loop.moves.repeating import Stuck
from kitfox.loop.observe import candidates
from kitfox.loop.page import Record
from kitfox.loop.proof import change, changes_made
from kitfox.loop.proof import rows as proven_rows
from kitfox.loop.routes import Route, actions_of, route_to
from kitfox.loop.trace import FOR_EACH, Effect, Move, RowResult, Step, Trace
from kitfox_core import consent, sites
from kitfox_core.consent import Question
from kitfox_core.text import shorten

HAVING = (
    f'cells or words that those rows have, like "Lund or Ystad, 2026-03, not paid", or {row_filter.EVERY_ROW} for all'
)
_NOT_REACHED, _UNFIT = "It was not reached.", "It no longer fits."


@dataclass(frozen=True)
class _Row:
    record: Record
    key: str  # the cell that no other row of the list has
    address: str  # of its own page, if the work on it begins there
    result: RowResult


def suggestion(context: Context) -> Move | None:
    """Once the first row of a step for many is done."""
    trace, steps = context.trace, proven_rows.first(context.trace)
    if not (steps and proven_rows.awaits_for_each(trace)) or change.unproven(trace, endings.evidence(context)):
        return None
    if proven_rows.is_one_by_one(trace):
        return None
    (having, is_whole), first = row_filter.proposed(trace, steps), steps[0].move.row
    assert first
    if not is_whole or row_filter.passed_over(trace, steps[0].move, having):
        value = f'words that those rows have, such as "{", ".join(having)}"' if having else HAVING
        about = f"do the same for other rows; the first was {shorten(first.text, 120)}; value: {value}"
        return Move(FOR_EACH, "for_each", about, schema=schemas.text(100))
    which = "" if having == [row_filter.EVERY_ROW] else f" with {', '.join(having)}"
    return Move(FOR_EACH, "for_each", f"do the same for all other rows{which}")


def _address(row: Record, first: Step) -> str:
    """Where the first row's work began by following its link, another's can begin at that row's address."""
    opener = candidates.opener(row)
    is_link = opener and opener.href.startswith("http") and opener.is_plain_link and not opener.acts
    return opener.href if opener and is_link and first.move.kind == "open" and first.effect.has_moved else ""


async def _others(context: Context, pages: ListPages, step: Step, having: Sequence[str]) -> list[_Row]:
    """The rows that fit and are not done. They join the trace, as does the reason if the list is not whole."""
    trace, first, listed, gap = context.trace, step.move, list[Record](), ""
    assert first.row and first.page
    try:
        async for page in pages:
            known = {(row.text, _address(row, step)) for row in listed}
            listed += [row for row in pages.rows(page) if (row.text, _address(row, step)) not in known]
    except Stuck as reason:
        gap = str(reason)
    cells, texts = Counter(cell for row in listed for cell in set(row.cells)), Counter(row.text for row in listed)
    stays = texts[first.row.text] >= sum(row.text == first.row.text for row in first.page.records.values())
    done = {it.page.key_of(it.row): it for it in proven_rows.written(trace) if it.page and it.row}
    trace.rows += [RowResult(it.owner, it.row.text) for it in done.values() if it.row]
    before, rows = {it.text for it in trace.row_states if not it.problem}, list[_Row]()
    for row in listed:
        is_twin = texts[row.text] > 1 or (row.text == first.row.text and not stays)
        is_done = any(cells[key] == 1 and key in row.cells for key in done) or (row.text in before and not is_twin)
        if is_done or not row_filter.fits(row, first.row, having):
            continue
        name = candidates.row_name(row, trace.subject)
        if is_twin and stays:
            gap = f'Several rows read "{name}", and cannot be told apart.'
        else:
            key, twins = row.key(cells), sum(it.record.text == row.text for it in rows)
            result = RowResult(name, f"{row.text} #{twins + 2}" if is_twin else row.text, _NOT_REACHED)
            rows.append(_Row(row, key, _address(row, step), result))
    trace.rows += [*(row.result for row in rows), RowResult("", "", gap)]
    return rows


async def _ask(context: Context, first: Move, rows: Sequence[_Row]) -> list[str]:
    """Returns the approvals that the yes stands for: those of the first row, for any other."""
    assert first.row and first.page
    approvals, writes = context.stepper.approvals, changes_made.writes(context.trace)
    if not (writes and rows):  # files are only saved
        return []
    listed = [*map(changes.sentence, writes[-1].changes), "The other rows:", *(f"- {it.result.name}" for it in rows)]
    action = f"do the same for {len(rows)} more {'row' if len(rows) == 1 else 'rows'}"
    question = Question(
        consent.MORE_ROWS, sites.origin_of(first.page.url), action, changes=listed, is_final=not writes[-1].fields
    )
    if not await approvals.allows(question):
        raise Halted(Answer(approvals.declined(replace(question, changes=[])).text, "unfinished"))
    keys, own = [key for key in approvals.agreed if consent.is_write(key)], first.page.key_of(first.row)
    named = [key.replace(own, row.key) for key in keys if own and own in key.rpartition(" on ")[0] for row in rows]
    return [*(consent.pattern(key, first.row.cells) for key in keys), *named]


async def _repeat(context: Context, pages: ListPages, steps: Sequence[Step], row: _Row, having: Sequence[str]) -> str:
    """Why the row is not done, or nothing."""
    first, made = steps[0].move, row.result.steps
    actions = [action for step in steps for action in actions_of(step)]
    assert first.row
    if row.address:
        await repeating.follow(context, Route(row.address))
        opening = replace(first, owner=row.result.name, row=row.record)
        made.append(Step(opening, None, Effect("", first.page, context.page, has_moved=True)))
    elif not row_filter.fits(await pages.find(row.record.text, row.key), first.row, having):
        return _UNFIT
    edits = [at for at, action in enumerate(actions) if action.value is not None and action.kind != "call"]
    for at, action in list(enumerate(actions))[1 if row.address else 0 :]:
        is_in_row = action.ref and action.row == actions[0].row and action.excerpt["records"]
        now = await pages.find(row.record.text, row.key) if is_in_row and pages.rows(context.page) else None
        made.append(step := await repeating.make(context, action, now))
        if step.move.row and now:
            made[-1] = replace(step, move=replace(step.move, owner=row.result.name))
        if step.effect.problem:
            return step.effect.problem
        if edits and at == edits[-1] and not any(it.effect.has_acted for it in made if it.value is not None):
            return ""  # its fields hold the values already
    own = Trace(context.task, steps=made)
    if not own.written:
        await endings.await_late_writes(context, own)
    return change.unproven(own, endings.evidence(context))


async def _still_fitting(pages: ListPages, first: Record, rows: Sequence[_Row], having: Sequence[str]) -> list[_Row]:
    """A row that is reached by its address is not seen in the list again, and the user's yes may have taken long."""
    if not any(row.address for row in rows):
        return list(rows)
    try:
        listed = [row async for page in pages for row in pages.rows(page) if row_filter.fits(row, first, having)]
    except Stuck:
        return list(rows)  # the list was not whole before either
    known = {row.text for row in listed} | {cell for row in listed for cell in row.cells}
    for row in (gone := [it for it in rows if known.isdisjoint([it.record.text, it.key or it.record.text])]):
        row.result.problem = _UNFIT
    return [row for row in rows if row not in gone]


async def _check(pages: ListPages, first: Record, rows: Sequence[_Row]) -> None:
    """Where the list shows the change in the first row, a row that reads as before has not had it."""
    try:
        texts = {row.text async for page in pages for row in pages.rows(page)}
    except Stuck:
        return  # each row has had its own proof
    for row in rows if first.text not in texts else ():
        is_written = any(step.effect.writes for step in row.result.steps)
        if is_written and not row.result.problem and row.record.text in texts:
            row.result.problem = "After a reload, it is as it was."


async def for_each(context: Context, value: str) -> str:
    """Why it was not begun, or nothing. What came of each row is in the trace."""
    trace, approvals = context.trace, context.stepper.approvals
    if not (steps := proven_rows.first(trace)):
        return "Do it for one row of a list first."
    await endings.await_late_writes(context, trace)
    if reason := change.unproven(trace, endings.evidence(context)) or proven_rows.particular(trace, steps):
        return reason
    first = steps[0].move
    assert first.row and first.page
    proposed, is_whole = row_filter.proposed(trace, steps)
    if not (having := row_filter.parse(value) or (proposed if is_whole else [])):
        return f"Give {HAVING}."
    if other := row_filter.passed_over(trace, first, having):
        reason = f'The task also names "{other}". If those rows are meant too, join it to its like with "or".'
        if not any(step.effect.objection == reason for step in trace.steps):
            return reason
    if lacking := next((it for it in having if not row_filter.fits(first.row, first.row, [it])), ""):
        return f'The first row does not have "{lacking}". Its cells: {first.row.text}'
    pages = ListPages(context, route_to(trace.made, steps[0]), first.row)
    rows, recorded = await _others(context, pages, steps[0], having), approvals.recorded
    approvals.recorded = [*recorded, *await _ask(context, first, rows)]
    try:
        rows = await _still_fitting(pages, first.row, rows, having)
        for at, row in enumerate(rows):
            context.stepper.emit(Progress(at, len(rows), f"row {at + 1} of {len(rows)} more: {row.result.name}"))
            row.result.problem = "It was cut off, and may be half done."
            try:
                row.result.problem = await _repeat(context, pages, steps, row, having)
            except Stuck as reason:
                row.result.problem = str(reason)
            if row.result.problem:
                pages.is_spoilt = True
        if rows:
            await _check(pages, first.row, rows)
    finally:
        approvals.recorded = recorded
    return ""
