"""Reads figures as pages write them, and computes sums and comparisons, which a small model gets wrong."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations
from math import prod

COMPARISONS = ("largest", "smallest")

_NUMBER = re.compile(r"(?<![\w.,-])[-−]?(?:\d{1,3}(?:[ \u00a0\u202f'’]\d{3})+(?!\d)|\d+)(?:[.,]\d+)*")
_UNIT = re.compile(r"\s?(%|[$€£¥]|[^\W\d_]+)")
_SCALES = {"thousand": 10**3, "million": 10**6, "millionen": 10**6, "mio": 10**6, "billion": 10**9, "bn": 10**9}
_SPELT = dict(
    enumerate(["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"], 2)
)
_MEASURES = {
    "m": {"mm millimetre millimeter": "0.001", "cm centimetre centimeter": "0.01", "m metre meter": "1"}
    | {"km kilometre kilometer": "1000", "ft foot feet": "0.3048", "mi mile": "1609.344"},
    "kg": {"g gram": "0.001", "kg kilogram": "1", "t tonne": "1000", "lb pound": "0.45359237"},
    "min": {"min minute": "1", "h hour": "60", "day": "1440", "week": "10080"},
    "kB": {"kb": "1", "mb": "1000", "gb": "1000000", "tb": "1000000000"},
    "cent": {"cent": "1"},
    "s": {"s sec second": "1", "ms millisecond": "0.001"},
    "month": {"month": "1", "year": "12"},
    "%": {"% percent": "1"},
    "€": {"€ eur euro": "1"},
    "$": {"$ usd dollar": "1"},
    "£": {"£ gbp": "1"},
}
_UNITS = {
    name: (base, Decimal(factor))
    for base, units in _MEASURES.items()
    for names, factor in units.items()
    for name in names.split()
}


@dataclass(frozen=True)
class Figure:
    written: str
    value: Decimal
    unit: str = ""  # as it is written

    @property
    def is_year(self) -> bool:
        return bool(re.fullmatch(r"[12]\d{3}", self.written)) and not self.measure[0]

    @property
    def measure(self) -> tuple[str, Decimal]:
        """Its base unit if it has a known one, and how many of those its own unit is."""
        name = self.unit.lower()
        return _UNITS.get(name) or _UNITS.get(name.removesuffix("s"), ("", Decimal(1)))


def _value(written: str) -> Decimal | None:
    """Three digits after a lone comma are thousands. After a lone point they are decimals."""
    digits = re.sub(r"[^\d.,-]", "", written.replace("−", "-"))
    if re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?|-?\d+(\.\d+)?", digits):
        return Decimal(digits.replace(",", ""))
    if re.fullmatch(r"-?(\d{1,3}(\.\d{3})+|\d+)(,\d+)?", digits):
        return Decimal(digits.replace(".", "").replace(",", "."))
    return None


def in_words(text: str) -> str:
    """Prose spells small numbers out, and a model that copies one writes digits."""
    return re.sub(r"(?<![\w.,])(\d\d?)(?:\.0)?(?![\w.,])", lambda it: _SPELT.get(int(it[1]), it[0]), text)


def in_digits(text: str) -> str:
    digits = {word: str(number) for number, word in _SPELT.items()}
    return " ".join(digits.get(word.lower(), word) for word in text.split(" "))


def figures(text: str, groups_by_point: bool = False) -> list[Figure]:
    """With `groups_by_point`, 1.200 is twelve hundred, as in most languages but English."""
    found = []
    for match in _NUMBER.finditer(text):
        is_grouped = groups_by_point and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", match[0])
        if (value := _value(match[0].translate({46: ",", 44: "."}) if is_grouped else match[0])) is None:
            continue
        written, unit = match[0], _UNIT.match(text, match.end())
        if unit and (scale := _SCALES.get(unit[1].lower())):
            written, value, unit = written + unit[0], value * scale, _UNIT.match(text, unit.end())
        sign = re.search(r"([$€£¥]) ?$", text[max(0, match.start() - 2) : match.start()])
        found.append(Figure(written, value, sign[1] if sign else unit[1] if unit else ""))
    return found


def written(value: Decimal) -> str:
    text = f"{round(value, 2 if abs(value) >= 1 else 4):{',' * (abs(value) >= 10_000)}f}"
    return text.rstrip("0").rstrip(".")


def comparable(items: Sequence[Figure]) -> tuple[list[Decimal], str] | None:
    """The values in one unit, and that unit. None for, say, euros and dollars."""
    if len({it.measure[0] for it in items} - {""}) > 1:
        return None
    if len({it.measure[1] for it in items if it.measure[0]}) <= 1:
        units = {it.unit for it in items}
        return [it.value for it in items], units.pop() if len(units) == 1 else ""
    if not all(it.measure[0] for it in items):
        return None
    return [it.value * it.measure[1] for it in items], items[0].measure[0]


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
