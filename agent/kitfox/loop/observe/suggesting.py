"""Puts the moves in order and names the best few. Any other can still be made by its ref."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from kitfox.loop import lexical
from kitfox.loop.observe import candidates, features, scoring
from kitfox.loop.page import Page, Place
from kitfox.loop.ranking import Ranker
from kitfox.loop.trace import EDITS, ON_OFF, Move, Trace
from kitfox_core.text import shorten

FORM = "Fill in the form"
_VALUES_SHOWN, _MOST_FORM_FIELDS, _SMALL_PAGE = 6, 8, 12


async def ranked(ranker: Ranker, trace: Trace, page: Page, places: Sequence[Place] = ()) -> list[Move]:
    moves = candidates.of_site(trace, page, places)
    scores = scoring.scores(await features.describe(ranker, moves, trace, page))
    return [move for _, move in sorted(zip(scores, moves, strict=True), key=lambda pair: -pair[0])]


def _form_of(move: Move) -> tuple[object, ...]:
    """Fields are filled in together if they share a form or a dialog, or are all that a small page has."""
    control, page = move.control, move.page
    if not (control and page and control.is_field and move.kind in EDITS) or move.row or move.kind == "upload":
        return ()
    is_grouped = control.form or control.dialog or len(page.controls) <= _SMALL_PAGE
    return (id(page), control.form, control.dialog) if is_grouped else ()


def _form(fields: Sequence[Move]) -> Move:
    first = fields[0]
    assert first.page
    order = {control.ref: at for at, control in enumerate(first.page.controls)}
    parts = distinct(sorted(fields, key=lambda it: order[it.control.ref] if it.control else 0))
    values = {it.name: {"enum": list(it.values)} if it.values else it.schema for it in parts}
    schema = {"type": "object", "properties": values, "additionalProperties": False}
    return replace(first, kind="form", label=FORM, owner="", caption="", values=(), schema=schema, parts=tuple(parts))


def distinct(moves: Sequence[Move]) -> list[Move]:
    """Moves with one name are told apart by their place, or else by a number."""
    counts = Counter(move.name for move in moves)
    placed = [replace(it, owner=it.owner or it.where) if counts[it.name] > 1 else it for it in moves]
    named, seen = [], Counter[str]()
    for move in placed:
        seen[move.name] += 1
        named.append(replace(move, label=f"{move.label} #{seen[move.name]}") if seen[move.name] > 1 else move)
    return named


def best(moves: Sequence[Move], count: int, skipped: int = 0) -> list[Move]:
    """A form with text to type is one move, in the place of its best field. A row that two lists have stands once."""
    forms: dict[tuple[object, ...], list[Move]] = {}
    for move in moves:
        forms.setdefault(_form_of(move), []).append(move)
    chosen: list[Move] = []
    for move in moves:
        fields = forms[group][:_MOST_FORM_FIELDS] if (group := _form_of(move)) else []
        if move in fields[1:] and any(it.kind == "type" for it in fields):
            continue
        if move.row and any(it.name == move.name and it.page is not move.page for it in chosen):
            continue
        is_form = len(fields) > 1 and move is fields[0] and any(it.kind == "type" for it in fields)
        chosen.append(_form(fields) if is_form else move)
        if len(chosen) == skipped + count:
            break
    return distinct(chosen[skipped:])


def line(move: Move, query: str, with_ref: bool = False) -> str:
    """Of many values, those that share terms with the task are shown."""
    ref = f"[{move.control.ref}] " if with_ref and move.control and not move.place and move.kind != "enter" else ""
    where = f"in {move.where}" if move.where and move.where != move.owner else ""
    if move.kind == "form":
        fields = ", ".join(line(replace(part, where="", caption=""), query, with_ref) for part in move.parts)
        return f"{move.label} ({'; '.join(filter(None, [where, f'fields: {fields}']))})"
    notes = [move.about, where]
    if move.row:
        short = [it for it in move.row.cells if 2 < len(it) < 25 and it not in move.owner]
        notes += [", ".join([it for it in short if it not in {c.label for c in move.row.controls}][-2:])]
    elif move.kind in ("toggle", "choose") and not move.owner and lexical.held(query, move.caption):
        notes.append(shorten(move.caption, 70))
    if move.values and move.values != ON_OFF:
        fitting = sorted(move.values, key=lambda value: -lexical.overlap(value, query))[:_VALUES_SHOWN]
        shown = ", ".join(shorten(value, 40) for value in move.values if value in fitting)
        notes.append(f"values: {shown}, …" if len(fitting) < len(move.values) else f"values: {shown}")
    name = f"{move.owner} > {ref}{move.label}" if move.owner else f"{ref}{move.label}"
    return f"{name} ({'; '.join(filter(None, notes))})" if any(notes) else name
