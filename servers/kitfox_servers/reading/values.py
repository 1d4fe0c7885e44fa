"""Gives a model's or a cell's value the type that its field wants."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from kitfox_core import dates, numbers
from kitfox_core.notation import Notation
from kitfox_core.terms import plain
from kitfox_core.text import shorten
from kitfox_servers.reading.schema import Schema

Scalar = str | int | float | bool

_NOTHING = re.compile(
    r"|n ?a|null|nil|none|unknown|unspecified|undefined|tb[ad]|no (?:answer|information|data|mention)\b.*"
    r"|not (?:found|stated|given|specified|mentioned|provided|available|applicable|listed|known)(?: in .*| on .*)?"
    r"|(?:the|this) (?:text|page|passage) (?:does not|doesn t) .*"
)
_TRUTH = {"true": True, "yes": True, "y": True, "✓": True, "✔": True, "✅": True}
_TRUTH |= {"false": False, "no": False, "n": False, "✗": False, "✘": False, "❌": False}


def figures(text: str) -> list[str]:
    """Each number of a text as it is written, alone and with the word after it."""
    found = re.finditer(r"(?<![\w.])([$€£¥]?\d+(?:[.,:]\d+)*%?)( ?[^\W\d]+)?", text)
    return list(dict.fromkeys(phrase for match in found for phrase in (match[1], match[0])))


def says_nothing(text: str) -> bool:
    """Whether text is a way of saying that there is no value."""
    words = plain(text)
    return bool(_NOTHING.fullmatch(words)) if words else not text.strip(" \n-–—?.…")


@dataclass(frozen=True)
class Cell:
    """Text that code copies, as opposed to a model's reply: "unknown" in it is a value like any other."""

    text: str
    notation: Notation

    def doubt(self, field: Schema) -> str:
        """Says so, if the field takes it for a number or a date that can be read two ways."""
        value = convert(self, field)
        if field.is_date and re.fullmatch(r"\d{5}([.,]\d+)?", self.text.strip()):
            return (
                f'"{self.text}" may be a spreadsheet\'s count of days. Format its column as dates, and save it again.'
            )
        if field.is_date:
            is_doubtful = len(dates.readings(self.text, self.notation)) > 1
        else:
            number = None if isinstance(value, str | bool | None) else numbers.in_cell(self.text, self.notation)
            is_doubtful = bool(number and number.is_doubtful)
        return two_ways(self.text, value) if is_doubtful else ""


def two_ways(written: str, value: object) -> str:
    return f'"{shorten(written, 40)}" can be read two ways, and was taken as {value}.'


def _candidates(value: Scalar, text: str, field: Schema, notation: Notation | None) -> Iterator[Scalar]:
    if notation and field.is_date:
        yield from map(str, dates.readings(text, notation))
    yield text if isinstance(value, str) else value
    if isinstance(value, str) and (number := numbers.in_cell(text, notation)):
        yield from map(numbers.native, number.readings)
    if text.lower() in _TRUTH:
        yield _TRUTH[text.lower()]
    if not isinstance(value, bool):
        yield text


def convert(value: object, field: Schema) -> Scalar | None:
    """The value in the field's type, or None if it is no value or the schema rules it out."""
    value, notation = (value.text, value.notation) if isinstance(value, Cell) else (value, None)
    if not isinstance(value, Scalar) or (isinstance(value, float) and not math.isfinite(value)):
        return None
    text = str(value).strip()
    if not text or re.fullmatch(r"#[A-Z/\d]+[!?]", text):  # a spreadsheet's error, such as #DIV/0!
        return None
    if field.choices:
        same = [it for it in field.choices if it == value or str(it) == text]
        same = same or [it for it in field.choices if plain(str(it)) == plain(text) != ""]
        if same or "string" in field.types:
            return same[0] if same else None
    if not notation and says_nothing(text) and text != "None":  # spelt so, it is a value in many a manual
        return None
    found = next(filter(field.allows, _candidates(value, text, field, notation)), None)
    return int(found) if isinstance(found, float) and found.is_integer() else found
