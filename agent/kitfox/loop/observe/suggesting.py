"""Puts the moves in order and names the best few. Any other can still be made by its ref."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from kitfox.loop import lexical
from kitfox.loop.observe import candidates, features, scoring
from kitfox.loop.page import Page
from kitfox.loop.place import Place
from kitfox.loop.ranking import Ranker
from kitfox.loop.trace import EDITS, ON_OFF, Move, Trace
from kitfox_core.text import shorten

Ranking = dict[Move, float]  # with each move's score, the best first

FORM = "Fill in the form"
_VALUES_SHOWN, _MOST_FORM_FIELDS, _SMALL_PAGE = 6, 8, 12


async def ranked(ranker: Ranker, trace: Trace, page: Page, places: Sequence[Place] = ()) -> tuple[Ranking, float]:
    """Every move on a control, and the score of finishing."""
    moves = candidates.of_site(trace, page, places)
    described = await features.describe(ranker, moves, trace, page)
    *scores, finishing = scoring.scores([*described, features.of_finishing(described, trace)])
    return dict(sorted(zip(moves, scores, strict=True), key=lambda pair: -pair[1])), finishing


def _form_fields(first: Move, moves: Sequence[Move], likely: Sequence[Move]) -> list[Move]:
    """The best fields of those that are filled in with this one, if any of them takes text. Of a long form, those
    are the `likely` and the required ones.

    Where a page marks no form or dialog, only an empty text field is taken to stand in one.
    """
    own, page = first.control, first.page
    if not (own and page and own.is_field and first.kind in EDITS) or own.type == "search":
        return []
    if not (own.form or own.dialog or len(page.controls) <= _SMALL_PAGE or (first.kind == "type" and not own.shown)):
        return []
    fields = [
        it
        for it in moves
        if it.page is page and it.kind in EDITS and it.kind != "upload" and it.control and it.control.is_field
        if (it.control.form, it.control.dialog, it.control.region) == (own.form, own.dialog, own.region)
        if (not it.row or len(it.row.controls) <= 2) and not it.control.has_long_text
    ]
    if len(fields) > _MOST_FORM_FIELDS:
        fields = [it for it in fields if it in likely or "required" in (it.control or own).state][:_MOST_FORM_FIELDS]
    return fields if first in fields and len(fields) > 1 and any(it.kind == "type" for it in fields) else []


def _form(fields: Sequence[Move]) -> Move:
    first = fields[0]
    assert first.page
    order = {control.ref: at for at, control in enumerate(first.page.controls)}
    parts = distinct(sorted(fields, key=lambda it: order[it.control.ref] if it.control else 0))
    values = {it.name: {"enum": list(it.values)} if it.values else it.schema for it in parts}
    schema = {"type": "object", "properties": values, "additionalProperties": False}
    return replace(first, kind="form", label=FORM, owner="", caption="", values=(), schema=schema, parts=tuple(parts))


def _told_apart(move: Move, twins: Sequence[Move]) -> Move:
    if not move.row:
        return replace(move, owner=move.owner or move.where)
    others = {cell for it in twins if it.row and it.row != move.row for cell in it.row.cells}
    own = sorted((cell for cell in move.row.cells if cell not in others), key=lambda cell: len(cell) > 40)
    return replace(move, owner=f"{move.owner}, {shorten(own[0], 40)}") if own and others else move


def distinct(moves: Sequence[Move]) -> list[Move]:
    """Moves with one name are told apart by a cell of their row, by their place, or else by a number."""
    named, seen = [], Counter[str]()
    for move in moves:
        twins = [it for it in moves if it.name == move.name]
        move = _told_apart(move, twins) if len(twins) > 1 else move
        seen[move.name] += 1
        named.append(replace(move, label=f"{move.label} #{seen[move.name]}") if seen[move.name] > 1 else move)
    return named


def _varied(moves: Sequence[Move], count: int) -> list[Move]:
    """The same button of further rows, and a row that another list has too, wait for a later batch."""
    batch: list[Move] = []
    for move in moves:
        like = [it for it in batch if it.row and move.row and it.label == move.label]
        if 3 * len(like) < count and not any(it.name == move.name and it.page is not move.page for it in like):
            batch.append(move)
        if len(batch) == count:
            break
    return batch + [move for move in moves[:count] if move not in batch][: count - len(batch)]


def best(ranking: Ranking, count: int, least: float, batch: int = 0, with_form: bool = True) -> list[Move]:
    """At most `count` moves with a score of at least `least`. A form is one move, in the place of its fields."""
    left = list(ranking)
    for _ in range(batch):
        shown = _varied([move for move in left if ranking[move] >= least], count)
        left, least = [move for move in left if move not in shown], -math.inf
    likely = [move for move in left if ranking[move] >= least]
    for at, move in enumerate(likely[:count] if with_form else []):
        if fields := _form_fields(move, left, likely):
            likely = [*likely[:at], _form(fields), *(it for it in likely[at:] if it not in fields)]
            break
    return distinct(_varied(likely, count))


def line(move: Move, query: str, with_ref: bool = False) -> str:
    """Of many values, those that share terms with the task are shown."""
    ref = f"[{move.control.ref}] " if with_ref and move.control and not move.place and move.kind != "enter" else ""
    is_telling = move.where != move.owner and (move.place or lexical.held(query, move.where))
    where = f"in {move.where}" if move.where and is_telling else ""
    if move.kind == "form":
        fields = ", ".join(line(replace(part, where="", caption=""), query, with_ref) for part in move.parts)
        return f"{move.label} ({'; '.join(filter(None, [where, f'fields: {fields}']))})"
    notes = [move.about, where]
    if move.row:
        short = [it for it in dict.fromkeys(move.row.cells) if 2 < len(it) < 25 and it not in move.owner]
        notes += [", ".join([it for it in short if it not in {c.label for c in move.row.controls}][-2:])]
    elif move.kind in ("toggle", "choose") and not move.owner and lexical.held(query, move.caption):
        notes.append(shorten(move.caption, 70))
    if move.values and move.values != ON_OFF:
        fitting = sorted(move.values, key=lambda value: -lexical.overlap(value, query))[:_VALUES_SHOWN]
        shown = ", ".join(shorten(value, 40) for value in move.values if value in fitting)
        notes.append(f"values: {shown}, …" if len(fitting) < len(move.values) else f"values: {shown}")
    name = f"{move.owner} > {ref}{move.label}" if move.owner else f"{ref}{move.label}"
    return f"{name} ({'; '.join(filter(None, notes))})" if any(notes) else name
