"""Computes sums and comparisons of figures with units, which a small model gets wrong."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from itertools import combinations
from math import prod
from typing import Any

from kitfox_core import numbers
from kitfox_core.notation import Notation
from kitfox_core.terms import function_words, language_of

COMPARISONS = ("largest", "smallest")

_UNIT = re.compile(rf" ?(%|[{numbers.SIGNS}]|°?[^\W\d_]+[²³]?(?:/[^\W\d_]+)?)")
_SIGN_BEFORE = re.compile(rf"([{numbers.SIGNS}]|\b[A-Z]{{3}}) ?-?$")
_SPELT = {number: word for word, number in numbers.SPELT.items() if 2 <= number <= 12}
_MONEY = {"€": "eur euro", "$": "usd dollar", "£": "gbp"}
_SPELLINGS = {name: sign for sign, names in _MONEY.items() for name in names.split()} | {"percent": "%"}


@cache
def _units() -> Any:
    import pint

    return pint.UnitRegistry(non_int_type=Decimal)


@dataclass(frozen=True)
class Figure:
    written: str
    value: Decimal
    unit: str = ""  # as it is written
    is_doubtful: bool = False  # it can be read two ways

    @property
    def is_year(self) -> bool:
        return bool(re.fullmatch(r"[12]\d{3}", self.written)) and not self.unit

    @property
    def kind(self) -> str:
        """The same for two spellings of one unit."""
        name = self.unit.lower().removesuffix("s") if len(self.unit) > 2 else self.unit
        return _SPELLINGS.get(name, name)

    @property
    def is_measured(self) -> bool:
        """Its unit is money or a known measure, and no word for what it counts."""
        return bool(self.kind) and (not self.kind.isalpha() or self.measure is not None)

    @property
    def measure(self) -> Any:
        """Its unit as Pint knows it, or None."""
        names = (self.unit, self.unit.lower()) if self.unit.lstrip("°")[:1].isalpha() else ()
        return next((_units().Unit(name) for name in names if _is_known(name)), None)


def _is_known(name: str) -> bool:
    try:
        return name in _units()
    except Exception:  # noqa: BLE001 - Pint parses it as an expression, which fails in many ways
        return False


def in_words(text: str) -> str:
    """Prose spells small numbers out, and a model that copies one writes digits."""
    return re.sub(r"(?<![\w.,])(\d\d?)(?:\.0)?(?![\w.,])", lambda it: _SPELT.get(int(it[1]), it[0]), text)


def in_digits(text: str) -> str:
    digits = {word: str(number) for number, word in _SPELT.items()}
    return " ".join(digits.get(word.lower(), word) for word in text.split(" "))


def figures(text: str, notation: Notation | None = None) -> list[Figure]:
    """Those in digits that are no part of a name. A small word after one, such as "in", is no unit."""
    found, language = [], language_of(text.split())
    for number in numbers.find(text, notation):
        start, end = number.span.start, number.span.stop
        if not text[start].isdigit() or re.search(r"(?:[\w.,]|\w-)$", text[max(start - 2, 0) : start]):
            continue
        after, sign = _UNIT.match(text, end), _SIGN_BEFORE.search(text[max(start - 6, 0) : start])
        unit = after[1] if after and not function_words([after[1]], language) else ""
        unit = sign[1] if sign and (sign[1].lower() in _SPELLINGS or not sign[1].isalpha()) else unit
        found.append(Figure(text[start:end], number.value, unit, number.is_doubtful))
    return found


def written(value: Decimal) -> str:
    rounded = round(value, 2 if abs(value) >= 1 else 4)
    text = f"{rounded:,f}" if abs(value) >= 10_000 else f"{rounded:f}"
    return text.rstrip("0").rstrip(".")


def comparable(items: Sequence[Figure]) -> tuple[list[Decimal], str] | None:
    """The values in one unit, and that unit. None for, say, euros and dollars, or for metres and a bare number."""
    kinds, values = {it.kind for it in items}, [it.value for it in items]
    if any(it.is_doubtful for it in items):
        return None
    if len(kinds) <= 1:
        return values, items[0].unit if items else ""
    if len(kinds - {""}) == 1:
        return None if any(it.is_measured for it in items) else (values, "")
    if all(re.fullmatch(r"(1[5-9]|20)\d\d", it.written) and not it.is_measured for it in items):
        return values, ""  # years, and whichever words follow them
    units = [it.measure for it in items]
    if not all(unit is not None and unit.is_compatible_with(units[0]) for unit in units):
        return None
    converted = (_units().Quantity(value, unit).to(units[0]) for value, unit in zip(values, units, strict=True))
    return [it.magnitude for it in converted], items[0].unit


def compute(operation: str, items: Sequence[Figure]) -> tuple[str, str] | None:
    """The result, and the working that leads to it. None if the figures do not allow it."""
    same = comparable(items) if operation not in ("product", "ratio") else ([it.value for it in items], "")
    if not same or len(items) < 2 or (operation in ("difference", "ratio") and len(items) > 2):
        return None
    values, unit = same
    if operation == "ratio" and not values[1]:
        return None
    values = sorted(values, reverse=True) if operation == "difference" else values
    result, sign = {
        "sum": (sum(values), "+"),
        "average": (sum(values) / len(values), "+"),
        "difference": (values[0] - values[1], "−"),
        "product": (prod(values), "×"),
        "ratio": (values[0] / (values[1] or 1), "÷"),
    }[operation]
    working = f" {sign} ".join(map(written, values))
    working = f"({working}) ÷ {len(values)}" if operation == "average" else working
    return written(Decimal(result)), f"{working} = {written(Decimal(result))} {unit}".strip()


def follows(number: str, given: Sequence[Figure]) -> bool:
    """Whether a number is the sum of some of a few figures, or the difference, product or ratio of two."""
    wanted, few = [written(it.value) for it in figures(number)], given[:6]
    tried = [("sum", group) for size in range(2, len(few) + 1) for group in combinations(few, size)]
    tried += [(it, pair) for it in ("difference", "product", "ratio") for pair in combinations(few, 2)]
    return any((found := compute(*each)) and [found[0]] == wanted for each in [*tried, ("average", tuple(few))])
