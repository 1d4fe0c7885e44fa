"""Reads numbers as people write them: with separators, signs, brackets, scales, powers and fractions, or in words."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from kitfox_core.notation import Notation, by_point

SIGNS = "$¢£¤¥֏৳฿៛\u20a0-\u20c0"  # of currencies
_CURRENCY = rf"(?:[A-Z]{{0,3}}[{SIGNS}]|\b[A-Z]{{3}}\b)"
_DASH = "[-−–—‒‑－]"
_ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
SPELT = {word: value for value, word in enumerate(f"{_ONES} seventeen eighteen nineteen".split())}
SPELT |= {word: 20 + 10 * place for place, word in enumerate(_TENS.split())}
_LETTERS = {"k": 10**3, "m": 10**6, "mm": 10**6, "b": 10**9, "t": 10**12}  # that scale an amount of money
_MARKS = str.maketrans("．，٫٬،⹁\u00a0\u202f\u2009", ".,.,,,   ")
_DIRECTION = re.compile("[\u200e\u200f\u061c]")
_NUMBER = re.compile(
    r"(?P<digits>\d{1,3}(?:[ '’]\d{2}(?=[ '’]\d{3}))*(?:[ '’]\d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,]\d+)*|(?<![\w.])\.\d+)"
    r"(?:e(?P<exponent>[-+]?\d{1,2})\b"
    r"|(?: ?[×x·] ?(?P<ten>10))?\^\(?(?P<power>[-−+]?\d{1,2})\b\)?|\[note [^\]]*\]"
    r"| ?(?P<vulgar>[¼-¾⅐-⅞])| (?P<part>[1-7])/(?P<of>[2348])\b(?!/))?"
    rf"|\b(?P<word>{'|'.join(SPELT)})(?:-(?P<unit>{'|'.join(_ONES.split()[1:10])}))?\b",
    re.I,
)
_SCALE = re.compile(r" ?([万億亿]|[^\W\d_]+\.?)( [^\W\d_]+\.?)?")
_MONEY_BEFORE, _MONEY_AFTER = re.compile(rf"{_CURRENCY} ?{_DASH}?$"), re.compile(rf" ?{_CURRENCY}")
_MINUS = re.compile(rf"(?:(?<![\w)%{SIGNS}]){_DASH}(?:{_CURRENCY} ?)?|(?<!\d)(?<!\d )[{SIGNS}] ?{_DASH})$")
_RANGE_BEFORE = re.compile(r"\d ?\S? $")
# In a cell that holds nothing else, more counts as a minus. A unit is any few signs or letters.
_UNIT = r"(?:\$ [A-Z]{2}|[^\d()+\s,-]{0,5})"
_CELL_MINUS = re.compile(rf"{_DASH} ?{_UNIT} ?|{_CURRENCY}{_DASH} |(?:{_CURRENCY}|{_UNIT}[^\w(]|%) ?{_DASH}")
_CELL_TRAILING = re.compile(rf" ?(?:{_CURRENCY}|%)? ?{_DASH} ?(?:{_CURRENCY})?")
_OPENS, _CLOSES = re.compile(rf"(?:{_CURRENCY})? ?\( ?{_UNIT} ?"), re.compile(rf" ?{_UNIT} ?\) ?{_UNIT}")
_TWO_WAYS = re.compile(rf" ?(?:CR|DR)\b| ?{_UNIT} ?(?:{_DASH}|to) ?(?:{_CURRENCY})? ?\d", re.I)
_LONGEST, _AROUND = 40, 14


@dataclass(frozen=True)
class Number:
    span: range  # with its scale, and without its sign
    readings: tuple[Decimal, ...]  # what it can mean, the likeliest first
    slips: frozenset[Decimal] = frozenset()  # what it is taken for when its notation, sign or scale is missed
    is_doubtful: bool = False  # nothing tells which reading is right

    @property
    def value(self) -> Decimal:
        return self.readings[0]

    def meant_by(self, value: float) -> Decimal | None:
        """What someone who has read it as `value` should have read. None if that is another number."""
        given = Decimal(str(value))
        return given if given in self.readings else self.value if given in self.slips else None


def native(value: Decimal) -> int | float:
    return int(value) if value == value.to_integral_value() else float(value)


def _raised(readings: list[Decimal], match: re.Match[str]) -> list[Decimal]:
    """`10^6` and `2^10` are powers. On any other number, a raised digit is more often a footnote's mark."""
    if match["vulgar"] or match["part"]:
        part = unicodedata.numeric(match["vulgar"]) if match["vulgar"] else int(match["part"]) / int(match["of"])
        return [value + round(Decimal(part), 6) for value in readings]
    if not (power := int((match["power"] or match["exponent"] or "0").replace("−", "-"))):
        return readings
    if match["ten"] or match["exponent"]:
        return [value.scaleb(power) for value in readings]
    powers = [value**power for value in readings if 0 < value < 100]
    return powers + readings if readings[0] in (2, 10) else readings + powers


def _scale(text: str, at: int, is_money: bool, notation: Notation) -> tuple[int, int]:
    """The factor that the words from `at` on give, and where they end."""
    if not (found := _SCALE.match(text, at)):
        return 1, at
    first, end = found[1].rstrip("."), found.start(1) + len(found[1].rstrip("."))
    is_money = is_money or bool(_MONEY_AFTER.match(text, end))
    if first.lower() in _LETTERS:
        is_usual = text[at:end] in ("k", "K", "M") or text[at:end] in notation.scales
        return (_LETTERS[first.lower()], end) if is_money or is_usual else (1, at)
    for stop in (found.end(), found.end() - found[0].endswith("."), found.end(1), end) if first[1:] else (end,):
        if factor := notation.scales.get(text[at:stop].strip().casefold()):
            return factor, stop
    return 1, at


def _signs(text: str, span: range, is_cell: bool) -> tuple[int, ...]:
    """The likeliest first. Brackets in running text, or round a lone count, need not be a loss."""
    before = _DIRECTION.sub("", text[max(span.start - _AROUND, 0) : span.start])
    after = _DIRECTION.sub("", text[span.stop : span.stop + _AROUND])
    lead, tail = re.split(r"\n|\| ", before)[-1].lstrip(), re.split(r"\n| \|", after)[0].rstrip()
    is_alone = max(len(lead), len(tail)) < _AROUND - 4 and not re.search(r"\d", lead + tail)
    if _OPENS.fullmatch(lead[max(lead.rfind("("), 0) :]) and (closing := _CLOSES.match(tail)):
        if not (is_alone and _OPENS.fullmatch(lead) and closing[0] == tail):
            return 1, -1
        is_count = (lead, tail) == ("(", ")") and not re.search(r"[.,]\d\d?$", text[span.start : span.stop])
        return (-1, 1) if is_count and not (is_cell or "| " in before or " |" in after) else (-1,)
    if is_alone and (_CELL_MINUS.fullmatch(lead) or _CELL_TRAILING.fullmatch(tail)):
        return (-1,) if is_cell or lead != "- " else (1, -1)  # or it is an item of a list
    minus = _MINUS.search(lead)
    return (-1,) if minus and not (minus[0][0] in "–—" and _RANGE_BEFORE.search(lead[: minus.start()])) else (1,)


def _number(text: str, match: re.Match[str], notation: Notation, is_cell: bool) -> Number | None:
    start, end = match.span()
    if match["word"]:
        found = {".": str(SPELT.get(match["word"].lower(), 0) + SPELT.get((match["unit"] or "").lower(), 0))}
    elif len(match["digits"]) > _LONGEST or not (found := by_point(match["digits"])):
        return None
    is_money = bool(_MONEY_BEFORE.search(text[max(start - 6, 0) : start]) or _MONEY_AFTER.match(text, end))
    factor, end = _scale(text, end, is_money, notation)
    written = list(dict.fromkeys(Decimal(found[it]) for it in sorted(found, key=lambda it: it != notation.point)))
    is_doubtful = len(written) > 1 and any(mark in match[0] for mark in notation.doubts)
    if is_doubtful and is_money and factor == 1 and match[0].endswith("0"):  # no price has a third decimal of 0
        written, is_doubtful = sorted(written, reverse=True), False
    likely = _raised(written if is_doubtful else written[:1], match)
    signs = _signs(text, span := range(start, end), is_cell)
    readings = tuple(dict.fromkeys(sign * value * factor for sign in signs for value in likely))
    slips = frozenset(sign * value * times for sign in {1, *signs} for value in written for times in {1, factor})
    return Number(span, readings, slips, is_doubtful or bool(is_cell and _TWO_WAYS.match(text, end)))


def find(text: str, notation: Notation | None = None, is_cell: bool = False) -> Iterator[Number]:
    """Each number in a text. `is_cell`: the text is one cell of a table."""
    text, notation = text if text.isascii() else text.translate(_MARKS), notation or Notation()
    return filter(None, (_number(text, match, notation, is_cell) for match in _NUMBER.finditer(text)))


def in_cell(text: str, notation: Notation | None = None) -> Number | None:
    """A cell's first number."""
    if text.isdecimal() and len(text) <= _LONGEST:
        return Number(range(len(text)), (Decimal(text),))
    return next(find(text, notation, is_cell=True), None)
