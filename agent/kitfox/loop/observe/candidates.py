"""Every move that a page and the rest of its site allow, each with its row, place and state."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from kitfox.loop import lexical, schemas
from kitfox.loop.page import TOGGLES, TYPED, Control, Page, Record, steady
from kitfox.loop.place import Place
from kitfox.loop.trace import ON_OFF, Move, Trace
from kitfox_core.text import shorten

_FORMATS = {"date": "YYYY-MM-DD", "time": "HH:MM", "datetime-local": "YYYY-MM-DDTHH:MM", "month": "YYYY-MM"}
_ROW_CELLS = 3  # that name a row


def opener(row: Record) -> Control | None:
    """The control that opens a record: its title, or the row itself."""
    links = [it for it in row.controls if it.is_plain_link and not it.acts]
    links += [it for it in row.controls if it.role == "clickable" and not it.is_record and it.label in row.cells[:3]]
    titles = [it for it in links if 2 * len(it.label) >= max(map(len, row.cells[:3]))]
    titles += [it for it in row.controls if it.label == row.cells[0] and not (it.is_field or it.menu or it.acts)]
    return next(iter([*titles, *(it for it in row.controls if it.is_record)]), None)


def row_name(row: Record, query: str) -> str:
    """A row's first cell, and those that hold most of the query's other terms."""
    buttons = {it.label for it in row.controls if it.role == "button"}
    cells = [it for it in dict.fromkeys(row.cells) if it not in buttons and not re.fullmatch("[A-Z]{1,2}", it)]
    first, *others = cells or row.cells
    title = opener(row) if first.strip("#").isdigit() else None
    named = [first, *(it for it in others[:3] if title and it == title.label)]
    others = [it for it in others if it not in named]
    while others and len(named) < _ROW_CELLS:
        known = lexical.held(query, " ".join(named))
        best = max(others, key=lambda cell: len(lexical.held(query, cell[:60]) - known))
        if lexical.held(query, best[:60]) <= known and (named[1:] or len(first) > 24):
            break
        named.append(others.pop(others.index(best)))
    return ", ".join(shorten(cell, 60) for cell in cells or row.cells if cell in named)


def _where(control: Control, page: Page, place: Place | None, label: str) -> str:
    tab = "" if control.dialog or not control.record else page.place_name.rpartition(" > ")[2]
    parts = [*(place.names if place else []), tab, control.section or control.group or control.heading]
    distinct = {steady(part): part for part in parts if part and steady(part) != steady(label)}
    return " > ".join(shorten(part, 30) for part in list(distinct.values())[-3:])


def _field(control: Control, page: Page) -> Move:
    label, now = shorten(page.name_of(control) or control.words, 70), shorten(control.shown, 40)
    if control.is_dropdown and (row := page.records.get(control.record)) and not row.is_setting:
        label = shorten(control.words, 70)  # the words beside it are the row's other cells
    if control.role in TOGGLES:
        about = "switch, checked" if control.is_on else "switch"  # shown "now off", a small model replies "off"
        return Move("toggle", "Tick box" if label == "(unnamed)" else label, about, values=ON_OFF)
    if control.role == "radio":
        peers = page.radios_like(control)
        now = next((it.label for it in peers if it.is_on), "empty")
        parts = tuple(Move("click", it.label, control=it) for it in peers)
        values = tuple(dict.fromkeys(it.label for it in peers))
        return Move("choose", label or "Radio buttons", f"list, now {now}", values=values, parts=parts)
    if control.role == "file":
        return Move("upload", label, "file field", schema=schemas.text(200))
    if control.role not in TYPED:
        values = tuple(dict.fromkeys(control.options or control.menu))
        return Move("choose", label, f"list, now {now}" if now else "list", values=values, schema=schemas.text(100))
    noun = f"field for {_FORMATS[control.type]}" if control.type in _FORMATS else "field"
    about = f'{noun}, now "{now}"' if now else f"{noun}, filled" if "filled" in control.state else noun
    return Move("type", label, about, schema=schemas.text(1500 if control.type == "multiline" else 200))


def _button(control: Control) -> Move:
    if control.menu:
        return Move("choose", shorten(control.words, 70), "menu", values=tuple(dict.fromkeys(control.menu)))
    is_link = control.href or (control.leads and control.role != "button")
    noun = "tab" if control.role == "tab" else "link" if is_link else "button"
    marks = [state for state in control.state if state in ("selected", "pressed", "disabled")]
    return Move("click", shorten(control.words, 70), ", ".join([noun, *marks]))


def of_control(control: Control, page: Page, query: str = "", place: Place | None = None) -> Move:
    is_editable = control.is_field and "readonly" not in control.state
    move = _field(control, page) if is_editable else _button(control)
    record = page.records.get(control.record)
    row = record if record and not record.is_setting else None
    if row and control == opener(row):
        move = Move("open", "Open", "row")
    beside = [it for it in (record.cells if record else control.caption) if steady(it) != steady(move.label)]
    beside = [it for it in beside if it not in (control.label, control.shown)]
    is_distinct = control.href or control.leads or control.role == "radio"
    is_twin = page.label_counts[page.name_of(control)] > 1 and not is_distinct
    owner = row_name(row, query) if row else shorten(", ".join(beside), 70) if is_twin else ""
    caption = " ".join([*beside, control.hint]).strip()
    where = _where(control, page, place, move.label)
    return replace(move, owner=owner, where=where, caption=caption, control=control, page=page, row=row, place=place)


def of_page(page: Page, query: str = "", place: Place | None = None) -> Iterator[Move]:
    """Under a dialog, only its own controls can be used."""
    for control in page.controls:
        if (page.is_modal and not control.dialog) or "disabled" in control.state or control.role == "droparea":
            continue
        if control.role != "radio" or page.radios_like(control)[0] is control:
            move = of_control(control, page, query, place)
            if move.kind == "open" or not (control.is_record and move.row):
                yield move


def _following(trace: Trace, page: Page) -> Iterator[Move]:
    """Enter after typing, and the other gestures after a click on something that is neither a button nor a link."""
    last = trace.made[-1] if trace.made else None
    if not (last and last.move.page and last.move.control):
        return
    move = last.effect.edits[-1].field if last.effect.edits else last.move
    if not (move.control and (control := page.find_control(move.control, last.move.page))):
        return
    if move.kind == "type" and control.type != "multiline":
        yield Move("enter", "Press Enter", "key", move.label, control=control, page=page)
    elif move.kind in ("click", "open") and control.role == "clickable" and not page.is_modal:
        own = of_control(control, page)
        for kind, label in (("right", "Right-click"), ("double", "Double-click")):
            yield replace(own, kind=kind, label=label, about="", owner=own.owner or own.label, caption=control.label)


def _is_navigation(move: Move) -> bool:
    return bool(move.control and move.control.region == "navigation" and move.kind == "click")


def of_site(trace: Trace, page: Page, places: Sequence[Place] = ()) -> list[Move]:
    """A control that stands in many places is listed once: on the page in use, or else by the shortest way.

    A row that has been changed or is open is left out of other places, since those were read before.
    """
    query = trace.subject
    moves = [*of_page(page, query), *_following(trace, page)]
    known, changed = {move.key for move in moves}, {step.move.row.text for step in trace.written if step.move.row}
    opened = trace.opened
    for place in sorted(places, key=lambda place: len(place.way)) if not page.is_modal else ():
        found = [it for it in of_page(place.page, query, place) if not _is_navigation(it)]
        found = [it for it in found if not (it.kind == "open" and opened and it.name == opened.name)]
        moves += [it for it in found if it.key not in known and not (it.row and it.row.text in changed)]
        known.update(move.key for move in found)
    return moves
