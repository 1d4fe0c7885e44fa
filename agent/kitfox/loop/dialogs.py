"""What a dialog offers. One that lists records is treated like any other list: a move is about one row."""

from collections import Counter

from kitfox.loop import pruning, target
from kitfox.loop.context import Context
from kitfox.loop.options import Option, of_controls
from kitfox.loop.page import Control, Page, Record, steady
from kitfox.loop.work import Work
from kitfox_core.text import shorten


def _rows(page: Page) -> list[Record]:
    """The records in the dialog that have a like one beside them."""
    rows = [it for it in page.records.values() if it.controls[0].dialog and not it.is_setting]
    labels = Counter(label for row in rows for label in {it.label for it in row.controls})
    return [row for row in rows if any(labels[it.label] > 1 for it in row.controls)]


def _title(row: Record) -> str:
    own = {steady(it.label) for it in row.controls}
    return shorten(next((cell for cell in row.cells if len(cell) > 2 and steady(cell) not in own), row.cells[0]), 40)


def options_of(context: Context, page: Page, work: Work) -> list[Option]:
    """Once a row is known to be the task's, no other row's controls are offered, even after it has gone."""
    rows = _rows(page)
    if is_picked := bool(work.focus and work.focus.controls[0].dialog):
        assert work.focus
        rows = [it for it in page.records.values() if it.controls[0].dialog == work.focus.controls[0].dialog]
        wanted = [it for it in rows if it == page.find_record(work.focus.text)]
    else:
        wanted = [row for row in rows if not target.missing_names(context, row.text)] or rows
    row_of = {control.ref: row for row in rows for control in row.controls}
    controls = [it for it in page.controls if it.dialog and (it.ref not in row_of or row_of[it.ref] in wanted)]
    options = list(of_controls(controls, page))
    for option in options:
        assert option.control
        if row := row_of.get(option.control.ref):
            option.record = row if is_picked or len(wanted) < len(rows) else None
            is_own = option.control.is_dropdown or option.control.is_record or option.name == _title(row)
            option.name = _title(row) if is_own else f"{option.name}: {_title(row)}"
            option.words = f"{option.words} {_title(row)}"
    return options


async def closer(context: Context, work: Work) -> Control | None:
    """The button that closes a dialog whose own controls save at once, as its last move has shown."""
    page, last = work.page, work.changes[-1] if work.changes else None
    if not (page and page.is_modal and last and last.writes and last.option.control and not work.unsent):
        return None
    own = [it for it in page.controls if it.dialog and it.dialog == last.option.control.dialog]
    buttons = [it for it in own if it.role in ("button", "clickable") and not (it.record or it.is_field)]
    words = [it.words for it in buttons]
    sends = await context.ranker.label_similarity(pruning.SENDING, words)
    if any(it.submits for it in buttons) or max(sends, default=0) > 0.85:
        return None
    closes = await context.ranker.label_similarity(("close", "close dialog", "close modal", "done"), words)
    return next((it for it, near in zip(buttons, closes, strict=True) if near > 0.9 or it.label in "×✕✖"), None)
