"""Reads a move from a reply. A server may ignore the schema and a call has none, so everything is checked."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from kitfox.loop import lexical, repair, schemas
from kitfox.loop.moves.offering import Offer
from kitfox.loop.page import REF
from kitfox.loop.trace import Move
from kitfox_core.terms import plain

_CLOSE_SPELLING = 0.85


def _names(offer: Offer) -> dict[str, Move]:
    """A control that is not suggested goes by its ref."""
    suggested = {move.name: move for move in offer.suggested}
    others = {move.control.ref if move.control else move.name: move for move in offer.others}
    return suggested | {name: move for name, move in others.items() if name not in suggested}


def schema(offer: Offer) -> dict[str, Any]:
    forms = []
    for name, move in _names(offer).items():
        value = {"enum": list(move.values)} if move.values else move.schema
        if value and move.kind == "type" and move.control and not move.control.shown:
            value = value | {"minLength": 1}
        forms.append(schemas.form(choice={"const": name}, **({"value": value} if value else {})))
    return {"anyOf": forms}


def _nearest(said: object, names: Sequence[str]) -> str | None:
    text = {True: "on", False: "off"}[said] if isinstance(said, bool) else str(said).strip()
    bare = plain(REF.sub("", text))
    for same in (
        [name for name in names if name == text],
        [name for name in names if plain(name) == bare != ""],
        [name for name in names if text.startswith(f"{name} (")],
        [name for name in names if plain(name.rpartition(" > ")[2]) == bare != ""],
        [name for name in names if name in re.findall(r"\be\d+\b", text)],
        difflib.get_close_matches(text, names, 2, _CLOSE_SPELLING) if not re.fullmatch(r"e\d+", text) else [],
    ):
        if len(same) == 1:
            return same[0]
    return None


def _value(move: Move, said: Any) -> Any:
    if move.schema and move.schema.get("type") == "object":
        given = next(repair.json_objects(said), (None,))[0] if isinstance(said, str) else said
        if move.kind != "form" or not isinstance(given, dict):
            return given if isinstance(given, dict) else None
        parts = {part.name: part for part in move.parts}
        named = {_nearest(key, list(parts)): value for key, value in given.items() if value not in (None, "")}
        return {name: _value(parts[name], value) for name, value in named.items() if name}
    if move.values:
        holding = [value for value in move.values if lexical.holds(value, str(said))]
        # For a value that is none of them, the server lists the choices.
        as_given = str(said) if said and move.kind == "choose" and not move.parts else None
        return _nearest(said, move.values) or (holding[0] if len(holding) == 1 else as_given)
    if said is None:
        return "" if move.kind in ("more", "collect", "screenshot") else None
    return said if isinstance(said, str) else repair.as_text(said)


def read(reply: dict[str, Any], offer: Offer) -> tuple[Move, Any] | None:
    """A name may also be that of any control on the page."""
    moves = _names(offer) | {it.control.ref: it for it in offer.ranked if it.control and not (it.place or it.parts)}
    moves = {
        it.name: it for it in reversed(offer.ranked) if not it.place and it.page and it.page.label_counts[it.label] == 1
    } | moves
    name = _nearest(reply.get("choice"), list(_names(offer))) or _nearest(reply.get("choice"), list(moves))
    if not name:
        return None
    move = _names(offer).get(name) or moves[name]
    if move.about == "menu" and not reply.get("value"):
        return replace(move, kind="click", values=()), None
    if not (move.values or move.schema):
        return move, reply.get("value") if move.kind == "give up" else None
    return None if (value := _value(move, reply.get("value"))) is None else (move, value)
