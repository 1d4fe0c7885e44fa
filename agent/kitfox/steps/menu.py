"""The moves on offer at one step, as a JSON schema for the server and as a parser for the reply."""

import difflib
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from jsonschema import Draft202012Validator

from kitfox.records import Answer, Call
from kitfox_core.text import shorten

FREE_TEXT = {"type": "string", "minLength": 1}


@dataclass(frozen=True)
class Move:
    """`{verb: target, **details}`. Keys are chosen to sort in that order, since some servers sort them."""

    verb: str
    target: str | dict[str, Any]  # one name, or a schema for what the model writes
    make: Callable[[dict[str, Any]], Call | Answer]
    details: dict[str, Any] = field(default_factory=dict)
    question: str = ""  # for the model to think about before it writes the details


def fixed(verb: str, target: str, tool: str, **arguments: Any) -> Move:
    return Move(verb, target, lambda _: Call(tool, arguments))


class Menu:
    def __init__(self, moves: Iterable[Move]) -> None:
        self.moves = list(moves)

    def _groups(self) -> list[list[Move]]:
        groups: dict[str, list[Move]] = {}
        for move in self.moves:
            key = json.dumps([move.verb, move.details, None if isinstance(move.target, str) else move.target])
            groups.setdefault(key, []).append(move)
        return list(groups.values())

    def only_reply(self) -> dict[str, Any] | None:
        """The reply, where just one is possible and there is nothing to ask the model."""
        if len(self.moves) != 1 or not isinstance((move := self.moves[0]).target, str):
            return None
        choices = {key: schema.get("enum", []) for key, schema in move.details.items()}
        if any(len(values) != 1 for values in choices.values()):
            return None
        return {move.verb: move.target} | {key: values[0] for key, values in choices.items()}

    def schema(self) -> dict[str, Any]:
        options = []
        for group in self._groups():
            first = group[0]
            target = {"enum": [move.target for move in group]} if isinstance(first.target, str) else first.target
            properties = {first.verb: target, **first.details}
            options.append(
                {
                    "type": "object",
                    "properties": properties,
                    "required": list(properties),
                    "additionalProperties": False,
                }
            )
        return {"anyOf": options}

    def listing(self) -> str:
        """The moves in words, for a server that does not enforce the schema."""
        lines = []
        for group in self._groups():
            first = group[0]
            named = isinstance(first.target, str)
            sample = {first.verb: first.target if named else ["…"] if first.target != FREE_TEXT else "…"}
            sample |= {key: "…" if schema.get("type") != "object" else {} for key, schema in first.details.items()}
            others = ", ".join(json.dumps(move.target, ensure_ascii=False) for move in group[1:12])
            lines.append(json.dumps(sample, ensure_ascii=False) + (f" or {others}" if others else ""))
        return "Reply with one of:\n" + "\n".join(lines)

    def choose(self, reply: dict[str, Any]) -> tuple[Move, dict[str, Any]] | str:
        """The move that a reply means, and the reply as it should have been written. Or what is wrong with it."""
        moves = [move for move in self.moves if move.verb in reply]
        if not moves:
            return "That is not a possible move."
        verb = moves[0].verb
        moves, given = [move for move in moves if move.verb == verb], reply[verb]
        named = {move.target: move for move in moves if isinstance(move.target, str)}
        if not named:
            move, target = moves[0], given
            if isinstance(move.target, dict) and not Draft202012Validator(move.target).is_valid(given):
                target = str(given) if isinstance(given, int | float) and move.target == FREE_TEXT else None
        elif (target := next(iter(named)) if len(named) == 1 and given is True else _nearest(given, named)) is not None:
            move = named[target]
        if target is None:
            return f"You cannot {verb} {shorten(json.dumps(given, ensure_ascii=False), 60)} now."
        mended = {verb: target}
        for key, schema in move.details.items():
            value = _nearest(reply.get(key), schema["enum"]) if "enum" in schema else reply.get(key)
            value = str(value) if isinstance(value, int | float) and schema.get("type") == "string" else value
            if not Draft202012Validator(schema).is_valid(value):
                return f'"{key}" is missing or not allowed.'
            mended[key] = value
        return move, mended


def _nearest(given: object, names: Iterable[str]) -> str | None:
    """The one name that was meant, allowing for case, brackets and small slips."""
    names, text = list(names), str(given).strip().strip("[]")
    if given in names:
        return str(given)
    same = [name for name in names if name.casefold() == text.casefold()]
    digits = [letter for letter in text if letter.isdigit()]  # "Row 12" is no slip for "Row 13"
    close = same or difflib.get_close_matches(
        text, [n for n in names if [c for c in n if c.isdigit()] == digits], 2, 0.85
    )
    return close[0] if len(close) == 1 else None
