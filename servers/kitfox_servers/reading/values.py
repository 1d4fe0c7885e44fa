"""Reads numbers as pages write them, and gives a model's or a cell's value the type that its field wants."""

import math
import re
from collections.abc import Iterator

from kitfox_core.terms import plain
from kitfox_servers.reading.schema import Schema

Scalar = str | int | float | bool

_ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELT = {word: value for value, word in enumerate(f"{_ONES} seventeen eighteen nineteen".split())}
_SPELT |= {word: 20 + 10 * place for place, word in enumerate(_TENS.split())}
_SCALES = {"hundred": 1e2, "thousand": 1e3, "k": 1e3, "million": 1e6, "billion": 1e9, "万": 1e4, "億": 1e8, "亿": 1e8}
_NUMBER = re.compile(
    r"(?P<sign>(?<![\w)%])[-−][$€£¥]?)?"
    r"(?P<digits>\d{1,3}(?:[ \u00a0\u202f'’]\d{3})+(?:[.,]\d+)?(?!\d)"
    r"|\d+(?:[.,]\d+)*(?:e[-+]?\d{1,2}\b)?|(?<![\w.])\.\d+)"
    r"(?:(?: ?[×x·] ?(?P<ten>10))?\^\(?(?P<power>[-−+]?\d{1,2})\b\)?|\[note [^\]]*\])?"
    rf"(?: ?(?P<scale>{'|'.join(_SCALES)})(?![a-z]))?"
    rf"|\b(?P<word>{'|'.join(_SPELT)})(?:-(?P<unit>{'|'.join(_ONES.split()[1:10])}))?\b",
    re.I,
)
_NOTHING = re.compile(
    r"|n ?a|null|nil|none|unknown|unspecified|undefined|tb[ad]|no (?:answer|information|data|mention)\b.*"
    r"|not (?:found|stated|given|specified|mentioned|provided|available|applicable|listed|known)(?: in .*| on .*)?"
    r"|(?:the|this) (?:text|page|passage) (?:does not|doesn t) .*"
)
_TRUTH = {"true": True, "yes": True, "y": True, "✓": True, "✔": True, "✅": True}
_TRUTH |= {"false": False, "no": False, "n": False, "✗": False, "✘": False, "❌": False}


def _readings(digits: str) -> list[int | float]:
    """`1,234` and `1.234` each have two readings. The English one comes first."""
    digits = re.sub(r"[\s'’]", "", digits)
    readings: list[int | float] = []
    for group, point in (",.", ".,"):
        whole, _, fraction = digits.partition(point)
        grouped = re.fullmatch(rf"[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}}", whole)
        if len(digits) <= 40 and (grouped or group not in whole) and not re.search("[.,]", fraction):
            whole = whole.replace(group, "")
            readings.append(
                int(whole) if whole.isdigit() and not fraction else float(whole + "." * bool(fraction) + fraction)
            )
    return list(dict.fromkeys(readings))


def _raised(readings: list[int | float], power: int, times_ten: bool) -> list[int | float]:
    """`10^6` and `2^10` are powers. On any other number, a raised digit is more often a footnote's mark."""
    if times_ten:
        return [value * 10**power for value in readings]
    powers = [value**power for value in readings if 0 < abs(value) < 100]
    return powers + readings if readings[:1] in ([2], [10]) else readings + powers


def numbers(text: str) -> Iterator[tuple[range, list[int | float]]]:
    """Each number in a text: where it stands, and what it can mean."""
    for match in _NUMBER.finditer(text):
        readings: list[int | float]
        if match["word"]:
            readings = [_SPELT.get(match["word"].lower(), 0) + _SPELT.get((match["unit"] or "").lower(), 0)]
        else:
            readings = [-value if match["sign"] else value for value in _readings(match["digits"])]
            if match["power"]:
                readings = _raised(readings, int(match["power"].replace("−", "-")), bool(match["ten"]))
            if scale := _SCALES.get((match["scale"] or "").lower()):
                readings = [round(value * scale, 6) for value in readings] + readings
        if readings:
            yield range(*match.span()), readings


def figures(text: str) -> list[str]:
    """Each number of a text as it is written, alone and with the word after it."""
    found = re.finditer(r"(?<![\w.])([$€£¥]?\d+(?:[.,:]\d+)*%?)( ?[^\W\d]+)?", text)
    return list(dict.fromkeys(phrase for match in found for phrase in (match[1], match[0])))


def says_nothing(text: str) -> bool:
    """Whether text is a way of saying that there is no value."""
    words = plain(text)
    return bool(_NOTHING.fullmatch(words)) if words else not text.strip(" \n-–—?.…")


def convert(value: object, field: Schema, decimal_comma: bool = False) -> Scalar | None:
    """The value in the field's type, or None if it is no value or the schema rules it out."""
    if not isinstance(value, Scalar) or (isinstance(value, float) and not math.isfinite(value)):
        return None
    text = str(value).strip()
    if re.fullmatch(r"#[A-Z/\d]+[!?]", text):  # a spreadsheet's error, such as #DIV/0!
        return None
    if field.choices:
        same = [it for it in field.choices if it == value or str(it) == text]
        same = same or [it for it in field.choices if plain(str(it)) == plain(text) != ""]
        if same or "string" in field.types:
            return same[0] if same else None
    if says_nothing(text) and text != "None":  # spelt so, it is a value in many a manual
        return None
    candidates: list[Scalar] = [text if isinstance(value, str) else value]
    if isinstance(value, str) and (found := next(numbers(text.replace("．", ".")), None)):
        readings = found[1]
        candidates += readings[::-1] if decimal_comma and re.search(r"\d[.,]\d", text) else readings
    if text.lower() in _TRUTH:
        candidates.append(_TRUTH[text.lower()])
    if not isinstance(value, bool):
        candidates.append(text)
    for candidate in candidates:
        if field.allows(candidate):
            return int(candidate) if isinstance(candidate, float) and candidate.is_integer() else candidate
    return None
