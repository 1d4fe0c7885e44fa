"""Edits a field's long text in part. A model that writes all of it anew loses what it does not copy."""

from dataclasses import replace
from typing import Any

from kitfox.loop import schemas
from kitfox.loop.observe import candidates
from kitfox.loop.trace import Move

_ADD, _CHANGE = "Add text", "Change words"
_WORDS = schemas.form(old=schemas.text(200), new=schemas.text(400))


def ways(move: Move) -> list[Move]:
    """The moves that stand in for one."""
    if not (move.kind == "type" and move.control and move.control.has_long_text):
        return [move]
    return [
        replace(move, owner=move.label, label=_ADD, about="at its end; value: only the new text"),
        replace(move, owner=move.label, label=_CHANGE, about='value: {"old": words, "new": words}', schema=_WORDS),
        replace(move, about="field; replaces all its text"),
    ]


def whole(move: Move, value: Any) -> tuple[Move, Any] | str:
    """The move that types the field's whole new text, and that text. Or else why there is none."""
    if not (move.kind == "type" and move.label in (_ADD, _CHANGE) and move.page and move.control):
        return move, value
    field, text = replace(candidates.of_control(move.control, move.page), place=move.place), move.control.value
    if field.label == move.label:  # the page's own name for it
        return move, value
    if move.label == _ADD:
        return field, f"{text.rstrip()}\n\n{value}"
    old, new = (str(value.get(name) or "") if isinstance(value, dict) else "" for name in ("old", "new"))
    if not old or text.count(old) != 1:
        return f'"{old}" stands {text.count(old) if old else 0} times in the text. Give words that stand there once.'
    return field, text.replace(old, new)
